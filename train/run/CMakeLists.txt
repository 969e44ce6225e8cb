tokendrop_library(tokendrop_train PROFILE cold
  SOURCES
    event_file.cc recipe.cc run_files.cc run_folder.cc run_start.cc snapshot.cc
    trainer.cc training_log.cc training_state.cc
  PUBLIC tokendrop_engine tokendrop_learner
  PRIVATE absl::crc32c tokendrop_hub tokendrop_metrics)
