if(TOKENDROP_TESTS)
  tokendrop_program(copy-server
    SOURCES copy_server.cc
    LIBRARIES GTest::gmock tokendrop_server tokendrop_testing)
endif()
