tokendrop_library(tokendrop_text
  SOURCES
    entities.cc faults.cc glossary.cc markup.cc numbers.cc spans.cc tokens.cc
  PUBLIC tokendrop_base
  PRIVATE ICU::uc LibXml2::LibXml2 re2::re2)

add_subdirectory(handling)
