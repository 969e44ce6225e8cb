tokendrop_program(tokendrop-train
  SOURCES
    checkpoint_commands.cc data_flags.cc main.cc recipe_flags.cc
    run_flags.cc stop_signals.cc
  LIBRARIES tokendrop_command_line tokendrop_ranks tokendrop_train)
