tokendrop_library(tokendrop_systems PROFILE cold
  SOURCES
    command_translator.cc command_words.cc line_filter.cc metric_command.cc
    open_system.cc secrets.cc
  PUBLIC tokendrop_client tokendrop_engine tokendrop_http_systems tokendrop_render
  PRIVATE tokendrop_hub)
