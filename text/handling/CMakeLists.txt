tokendrop_library(tokendrop_handling
  SOURCES
    arrangement.cc attempts.cc draft.cc parts.cc placement.cc prose.cc reading.cc
    repairs.cc run_ons.cc sentence.cc settle_codes.cc
  PUBLIC tokendrop_message tokendrop_words
  PRIVATE ICU::uc re2::re2)

tokendrop_test(handling_test
  SOURCES message_cases_test.cc posts_test.cc three_models_test.cc
  LIBRARIES tokendrop_formats tokendrop_handling ICU::i18n LibXml2::LibXml2 re2::re2)
