tokendrop_library(tokendrop_eval
  SOURCES bleu.cc metric_tokenizer.cc
  PUBLIC tokendrop_core
  PRIVATE ICU::uc)
