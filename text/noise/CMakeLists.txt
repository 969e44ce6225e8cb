tokendrop_library(tokendrop_noise
  SOURCES codes.cc misspelling.cc noise.cc units.cc word_list.cc
  PUBLIC tokendrop_message
  PRIVATE ICU::uc)
