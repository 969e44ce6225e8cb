tokendrop_library(tokendrop_console PROFILE cold
  SOURCES progress.cc
  PUBLIC tokendrop_api
  PRIVATE indicators::indicators)
