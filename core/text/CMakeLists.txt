tokendrop_library(tokendrop_text
  SOURCES
    entities.cc faults.cc glossary.cc markup.cc number_words.cc numbers.cc
    spans.cc tokens.cc
  PUBLIC tokendrop_base
  PRIVATE ICU::i18n ICU::uc LibXml2::LibXml2 re2::re2)

add_subdirectory(handling)
