tokendrop_library(tokendrop_server
  SOURCES
    api.cc arrivals.cc document_cost.cc eval_messages.cc heap_meter.cc noisy_eval.cc
    telemetry.cc trace_headers.cc translate_cost.cc translate_document.cc work_budget.cc
  PUBLIC tokendrop_engine tokendrop_proto
  PRIVATE prometheus-cpp::core re2::re2)
# GCC would inline its `new` and `delete` into the rest, and then warn of `free`.
set_source_files_properties(heap_meter.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_subdirectory(grpc)
add_subdirectory(http)
add_subdirectory(cli)

tokendrop_test(server_test SOURCES arrivals_test.cc LIBRARIES tokendrop_server)
