tokendrop_library(tokendrop_http_systems PROFILE cold
  SOURCES http_client.cc http_translator.cc journal.cc protocols.cc
  PUBLIC tokendrop_console tokendrop_evaluate tokendrop_text
  PRIVATE re2::re2 tokendrop_httplib)
