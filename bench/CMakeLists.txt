if(TOKENDROP_TESTS)
  tokendrop_program(copy-server PROFILE cold
    SOURCES copy_server.cc
    LIBRARIES GTest::gmock tokendrop_grpc_server tokendrop_testing)
  tokendrop_program(false-passes SOURCES false_passes.cc LIBRARIES tokendrop_render)
  tokendrop_program(linear-work
    SOURCES linear_work.cc
    LIBRARIES GTest::gmock tokendrop_noise tokendrop_scheduler tokendrop_testing)
  tokendrop_program(machine-peak PROFILE own SOURCES machine_peak.cc LIBRARIES hwy::hwy tokendrop_cpu)
  tokendrop_program(many-clients
    SOURCES many_clients.cc
    LIBRARIES GTest::gmock tokendrop_client tokendrop_testing)
  tokendrop_program(open-loop PROFILE cold SOURCES open_loop.cc LIBRARIES tokendrop_proto)
  tokendrop_program(output-layer SOURCES output_layer.cc LIBRARIES absl::str_format absl::time tokendrop_cpu)
  tokendrop_program(print-batches PROFILE cold SOURCES print_batches.cc LIBRARIES tokendrop_harden)
endif()
