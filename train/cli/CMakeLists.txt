tokendrop_program(tokendrop-train PROFILE cold
  SOURCES
    checkpoint_commands.cc data_flags.cc harden_command.cc main.cc
    recipe_flags.cc run_flags.cc stop_signals.cc
  LIBRARIES tokendrop_flags tokendrop_harden tokendrop_hub tokendrop_ranks)
