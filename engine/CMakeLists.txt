# Apart, so that `./run sanitize` has little to build.
tokendrop_library(tokendrop_scheduler
  SOURCES call_queue.cc pace.cc scheduler.cc text_batch.cc timed_batch.cc
  PUBLIC tokendrop_handling tokendrop_search tokendrop_thread_team)

tokendrop_library(tokendrop_engine PROFILE cold
  SOURCES
    auto_source.cc batch_translator.cc document.cc engine.cc load_model.cc
    translate_messages.cc
  PUBLIC tokendrop_documents tokendrop_evaluate tokendrop_model tokendrop_scheduler)

tokendrop_test(engine_test
  SOURCES engine_test.cc text_batch_test.cc text_handling_test.cc
  LIBRARIES tokendrop_engine)

tokendrop_test(scheduler_test
  SOURCES
    call_queue_test.cc overload_test.cc scheduler_test.cc
    ../model/backends/cpu/thread_team_test.cc ../testing/support/visible_locks.cc
  LIBRARIES absl::synchronization tokendrop_scheduler ${CMAKE_DL_LIBS})

tokendrop_test(out_of_memory_test SOURCES out_of_memory_test.cc
  LIBRARIES tokendrop_scheduler ${CMAKE_DL_LIBS})
