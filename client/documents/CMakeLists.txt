tokendrop_library(tokendrop_documents
  SOURCES document.cc po.cc subtitles.cc xliff.cc
  PUBLIC tokendrop_core
  PRIVATE re2::re2)

tokendrop_fuzzer(document_fuzzer tokendrop_documents)
