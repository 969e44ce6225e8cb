tokendrop_library(tokendrop_systems
  SOURCES
    child_process.cc command_translator.cc measure.cc private_server.cc
    system.cc
  PUBLIC tokendrop_client)
