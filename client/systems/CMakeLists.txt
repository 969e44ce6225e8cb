tokendrop_library(tokendrop_systems PROFILE cold
  SOURCES
    batch_translator.cc child_process.cc chunk_store.cc command_translator.cc
    line_filter.cc measure.cc metric_command.cc private_server.cc secrets.cc
    system.cc
  PUBLIC tokendrop_client tokendrop_http_systems tokendrop_formats)
