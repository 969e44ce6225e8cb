tokendrop_library(tokendrop_words
  SOURCES boundaries.cc english_words.cc lexicon.cc
  PUBLIC tokendrop_text)
