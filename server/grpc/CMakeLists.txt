tokendrop_library(tokendrop_grpc_server
  SOURCES
    list_models.cc noisy_eval.cc rpc_server.cc service.cc translate.cc wire.cc
  PUBLIC tokendrop_server
  PRIVATE gRPC::grpc++_reflection)
