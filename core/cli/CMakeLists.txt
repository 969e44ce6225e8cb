tokendrop_library(tokendrop_command_line PROFILE cold
  SOURCES command_line.cc config_file.cc file_flags.cc model_flags.cc read_flags.cc
  PUBLIC tokendrop_input tokendrop_cli11
  PRIVATE tomlplusplus::tomlplusplus)
target_compile_definitions(tokendrop_command_line PRIVATE
  TOKENDROP_VERSION="${PROJECT_VERSION}")
