tokendrop_library(tokendrop_noise
  SOURCES careless.cc misspelling.cc noise.cc word_list.cc
  PUBLIC tokendrop_text
  PRIVATE ICU::uc)
