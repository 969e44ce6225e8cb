tokendrop_library(tokendrop_transformer
  SOURCES config.cc tensor_table.cc weight_reader.cc
  PUBLIC tokendrop_weights)
