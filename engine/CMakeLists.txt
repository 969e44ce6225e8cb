# Apart, so that `./run sanitize` has little to build.
tokendrop_library(tokendrop_scheduler
  SOURCES join_parts.cc reliance.cc scheduler.cc text_batch.cc
  PUBLIC tokendrop_handling tokendrop_search tokendrop_thread_team)

tokendrop_library(tokendrop_engine PROFILE cold
  SOURCES load_model.cc local_translator.cc model_registry.cc
  PUBLIC tokendrop_formats tokendrop_model tokendrop_scheduler)

tokendrop_test(engine_test
  SOURCES text_batch_test.cc text_handling_test.cc
  LIBRARIES tokendrop_engine)

tokendrop_test(scheduler_test
  SOURCES scheduler_test.cc ../model/backends/cpu/thread_team_test.cc
  LIBRARIES tokendrop_scheduler)
