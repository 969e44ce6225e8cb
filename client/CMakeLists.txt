# What programs link to call a server.
tokendrop_library(tokendrop_client PROFILE cold
  SOURCES channel.cc connection.cc retries.cc
  PUBLIC tokendrop_eval
  PRIVATE tokendrop_proto)

add_subdirectory(systems)
add_subdirectory(http)
add_subdirectory(cli)

tokendrop_test(client_test
  SOURCES channel_test.cc retries_test.cc systems/command_translator_test.cc
  LIBRARIES tokendrop_systems)
