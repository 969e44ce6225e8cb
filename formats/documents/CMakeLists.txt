# So that a new format needs no line here.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
list(FILTER sources EXCLUDE REGEX "_(fuzzer|test)[.]cc$")

tokendrop_library(tokendrop_documents PROFILE cold
  SOURCES ${sources}
  PUBLIC tokendrop_catalogues tokendrop_formats tokendrop_message
  PRIVATE ICU::uc re2::re2 zip)

tokendrop_fuzzer(document_fuzzer "tokendrop_documents;ZLIB::ZLIB")
