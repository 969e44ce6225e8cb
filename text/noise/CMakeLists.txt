tokendrop_library(tokendrop_noise
  SOURCES misspelling.cc noise.cc units.cc word_list.cc
  PUBLIC tokendrop_text
  PRIVATE ICU::uc)
