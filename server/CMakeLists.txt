tokendrop_library(tokendrop_scheduler
  SOURCES scheduler.cc
  PUBLIC tokendrop_text_batch tokendrop_thread_team)

tokendrop_library(tokendrop_server
  SOURCES model_registry.cc telemetry.cc work_budget.cc
  PUBLIC tokendrop_model tokendrop_proto tokendrop_scheduler
  PRIVATE prometheus-cpp::pull)

add_subdirectory(grpc)
add_subdirectory(cli)

tokendrop_test(scheduler_test
  SOURCES scheduler_test.cc ../model/backends/cpu/thread_team_test.cc
  LIBRARIES tokendrop_scheduler)
