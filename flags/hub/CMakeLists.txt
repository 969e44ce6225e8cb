tokendrop_library(tokendrop_hub PROFILE cold
  SOURCES locate.cc
  PUBLIC tokendrop_api tokendrop_os)
