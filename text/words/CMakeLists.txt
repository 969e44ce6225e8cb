tokendrop_library(tokendrop_words
  SOURCES boundaries.cc clauses.cc english_words.cc lexicon.cc quotation_marks.cc
  PUBLIC tokendrop_text
  PRIVATE ICU::i18n ICU::uc re2::re2)
