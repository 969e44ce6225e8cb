tokendrop_library(tokendrop_noise
  SOURCES careless.cc misspelling.cc noise.cc word_list.cc word_list_file.cc
  PUBLIC tokendrop_core
  PRIVATE ICU::uc)
