tokendrop_library(tokendrop_grpc_server
  SOURCES noisy_eval.cc rpc_server.cc service.cc
  PUBLIC tokendrop_server
  PRIVATE gRPC::grpc++_reflection)
