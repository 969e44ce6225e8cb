tokendrop_library(tokendrop_search
  SOURCES beam.cc phrases.cc search_batch.cc
  PUBLIC tokendrop_transformer tokendrop_vocabulary)
