tokendrop_library(tokendrop_scheduler
  SOURCES scheduler.cc
  PUBLIC tokendrop_text_batch tokendrop_thread_team)

tokendrop_library(tokendrop_server
  SOURCES
    model_registry.cc noisy_eval.cc rpc_server.cc serve.cc service.cc
    telemetry.cc
  PUBLIC tokendrop_model tokendrop_proto tokendrop_scheduler
  PRIVATE gRPC::grpc++_reflection prometheus-cpp::pull)

tokendrop_program(tokendrop-server
  SOURCES main.cc
  LIBRARIES tokendrop_command_line tokendrop_health tokendrop_server)

tokendrop_test(scheduler_test
  SOURCES scheduler_test.cc ../model/backends/cpu/thread_team_test.cc
  LIBRARIES tokendrop_scheduler)
