tokendrop_library(tokendrop_engines
  SOURCES http_client.cc http_translator.cc journal.cc protocols.cc
  PUBLIC tokendrop_core
  PRIVATE httplib re2::re2)
