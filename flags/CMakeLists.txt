add_subdirectory(console)
add_subdirectory(hub)

tokendrop_library(tokendrop_flags PROFILE cold
  SOURCES
    command_line.cc config_file.cc file_flags.cc model_flags.cc option_flags.cc
    read_flags.cc
  PUBLIC tokendrop_cli11 tokendrop_console tokendrop_formats
  PRIVATE tomlplusplus::tomlplusplus)
target_compile_definitions(tokendrop_flags PRIVATE
  TOKENDROP_VERSION="${PROJECT_VERSION}")
