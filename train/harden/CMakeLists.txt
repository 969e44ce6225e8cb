tokendrop_library(tokendrop_harden PROFILE cold
  SOURCES adapter_verdict.cc folders.cc harden.cc held_out.cc labels.cc record.cc
  PUBLIC tokendrop_train
  PRIVATE absl::flat_hash_set tokendrop_metrics tokendrop_render)
