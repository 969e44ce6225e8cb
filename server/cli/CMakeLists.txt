tokendrop_program(tokendrop-server PROFILE cold
  SOURCES log_queue.cc main.cc open_files.cc serve.cc signals.cc
  LIBRARIES
    tokendrop_flags tokendrop_grpc_server tokendrop_health
    tokendrop_http_server tokendrop_hub)
