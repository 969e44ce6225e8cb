tokendrop_library(tokendrop_text
  SOURCES
    compounds.cc copies.cc entities.cc faults.cc glossary.cc markup.cc measures.cc
    number_words.cc numbers.cc spans.cc tokens.cc
  PUBLIC tokendrop_api
  PRIVATE ICU::i18n ICU::uc LibXml2::LibXml2 re2::re2)

add_subdirectory(handling)
add_subdirectory(message)
add_subdirectory(noise)
add_subdirectory(words)

tokendrop_test(text_test
  SOURCES faults_test.cc noise/careless_test.cc noise/noise_test.cc spans_test.cc
  LIBRARIES tokendrop_noise)
