tokendrop_library(tokendrop_checkpoint PROFILE cold
  SOURCES
    average.cc checkpoint.cc directions.cc model_hash.cc vocabulary_files.cc
  PUBLIC tokendrop_transformer tokendrop_vocabulary)
