tokendrop_library(tokendrop_console PROFILE cold
  SOURCES advice.cc progress.cc
  PUBLIC tokendrop_api
  PRIVATE indicators::indicators)
