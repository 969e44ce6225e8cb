tokendrop_program(tokendrop
  SOURCES
    eval_command.cc health.cc main.cc merge_command.cc noise_command.cc
    output_watch.cc report_output.cc score_command.cc server_commands.cc
    system_flags.cc translate_command.cc
  LIBRARIES
    absl::log_globals tokendrop_command_line tokendrop_health tokendrop_render
    tokendrop_systems)
