tokendrop_library(tokendrop_server
  SOURCES
    api.cc eval_messages.cc noisy_eval.cc telemetry.cc
    trace_headers.cc translate_cost.cc translate_document.cc work_budget.cc
  PUBLIC tokendrop_engine tokendrop_proto
  PRIVATE prometheus-cpp::pull re2::re2)

add_subdirectory(grpc)
add_subdirectory(http)
add_subdirectory(cli)
