file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
list(FILTER sources EXCLUDE REGEX "_test[.]cc$")

tokendrop_library(tokendrop_catalogues PROFILE cold
  SOURCES ${sources}
  PUBLIC tokendrop_formats tokendrop_message
  PRIVATE ICU::i18n ICU::uc re2::re2)
