tokendrop_library(tokendrop_train_data
  SOURCES batches.cc corpus.cc token_drop.cc vocabulary.cc
  PUBLIC tokendrop_checkpoint
  PRIVATE sentencepiece_train)
