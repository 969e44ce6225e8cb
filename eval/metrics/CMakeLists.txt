tokendrop_library(tokendrop_metrics
  SOURCES bleu.cc chrf.cc metric_tokenizer.cc score_warnings.cc
  PUBLIC tokendrop_api
  PRIVATE ICU::uc)
