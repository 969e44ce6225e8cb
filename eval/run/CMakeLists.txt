tokendrop_library(tokendrop_evaluate PROFILE cold
  SOURCES chunk_store.cc evaluate.cc measure.cc quotes.cc recheck.cc system.cc
  PUBLIC tokendrop_verdict)
