tokendrop_library(tokendrop_noise
  SOURCES misspelling.cc noise.cc
  PUBLIC tokendrop_core
  PRIVATE ICU::uc)
