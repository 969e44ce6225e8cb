# So that a new syntax needs no line here.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
list(FILTER sources EXCLUDE REGEX "_(fuzzer|test)[.]cc$")

tokendrop_library(tokendrop_message
  SOURCES ${sources}
  PUBLIC tokendrop_text
  PRIVATE cmark-gfm-extensions cmark-gfm ICU::i18n ICU::uc re2::re2)

tokendrop_fuzzer(message_fuzzer tokendrop_message)
