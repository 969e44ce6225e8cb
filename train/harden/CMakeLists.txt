tokendrop_library(tokendrop_harden
  SOURCES harden.cc held_out.cc labels.cc record.cc
  PUBLIC tokendrop_train
  PRIVATE absl::flat_hash_set tokendrop_metrics)
