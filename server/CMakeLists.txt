tokendrop_library(tokendrop_scheduler
  SOURCES scheduler.cc
  PUBLIC tokendrop_text_batch tokendrop_thread_team)

tokendrop_library(tokendrop_server
  SOURCES
    api.cc list_models.cc load_model.cc model_registry.cc noisy_eval.cc
    telemetry.cc trace_headers.cc translate_cost.cc work_budget.cc
  PUBLIC tokendrop_model tokendrop_proto tokendrop_scheduler
  PRIVATE prometheus-cpp::pull re2::re2)

add_subdirectory(grpc)
add_subdirectory(http)
add_subdirectory(cli)

tokendrop_test(scheduler_test
  SOURCES scheduler_test.cc ../model/backends/cpu/thread_team_test.cc
  LIBRARIES tokendrop_scheduler)
