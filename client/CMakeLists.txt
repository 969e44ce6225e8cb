# What programs link to call a server.
tokendrop_library(tokendrop_client
  SOURCES channel.cc connection.cc
  PUBLIC tokendrop_eval
  PRIVATE tokendrop_proto)

tokendrop_library(tokendrop_systems
  SOURCES
    child_process.cc command_translator.cc measure.cc private_server.cc system.cc
  PUBLIC tokendrop_client)

tokendrop_program(tokendrop
  SOURCES
    eval_command.cc health.cc main.cc merge_command.cc noise_command.cc
    report_output.cc score_command.cc server_commands.cc system_flags.cc
    translate_command.cc
  LIBRARIES
    absl::log_globals tokendrop_command_line tokendrop_health tokendrop_render
    tokendrop_systems)

tokendrop_test(client_test
  SOURCES command_translator_test.cc
  LIBRARIES tokendrop_systems)
