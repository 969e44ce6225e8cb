tokendrop_library(tokendrop_learner
  SOURCES
    adversary.cc language_model.cc learner.cc low_rank.cc network.cc
    objectives.cc
  PUBLIC tokendrop_huggingface tokendrop_train_data
  PRIVATE OpenMP::OpenMP_CXX tokendrop_train_kernels ${TORCH_LIBRARIES})
