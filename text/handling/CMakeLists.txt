tokendrop_library(tokendrop_handling
  SOURCES
    boundaries.cc english_words.cc lexicon.cc masked_text.cc parts.cc
    placement.cc repairs.cc sentence.cc
  PUBLIC tokendrop_text
  PRIVATE re2::re2)
