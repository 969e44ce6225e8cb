tokendrop_program(tokendrop PROFILE cold
  SOURCES
    connection_flags.cc eval_command.cc eval_flags.cc main.cc merge_command.cc
    noise_command.cc pull_command.cc report_output.cc score_command.cc
    server_commands.cc system_flags.cc translate_command.cc translations_files.cc
  LIBRARIES
    absl::log_globals re2::re2 tokendrop_flags tokendrop_health tokendrop_systems)
