tokendrop_library(tokendrop_grpc_server
  SOURCES intake.cc rpc_call.cc rpc_server.cc service.cc wire.cc
  PUBLIC tokendrop_server
  PRIVATE gRPC::grpc++_reflection)
