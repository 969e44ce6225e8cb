tokendrop_library(tokendrop_learner PROFILE autograd
  SOURCES
    adversary.cc language_model.cc learner.cc low_rank.cc network.cc
    objectives.cc
  PUBLIC tokendrop_huggingface tokendrop_train_data
  PRIVATE tokendrop_train_kernels)
