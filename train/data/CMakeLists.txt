tokendrop_library(tokendrop_train_data
  SOURCES
    batches.cc corpus.cc piece_splitter.cc repairer.cc row_sampling.cc
    text_noise.cc token_drop.cc training_batch.cc vocabulary.cc
  PUBLIC tokendrop_checkpoint tokendrop_console tokendrop_formats
  PRIVATE sentencepiece_train tokendrop_handling)
