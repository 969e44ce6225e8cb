tokendrop_program(tokendrop-server
  SOURCES main.cc serve.cc
  LIBRARIES tokendrop_command_line tokendrop_grpc_server tokendrop_health)
