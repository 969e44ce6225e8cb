tokendrop_library(tokendrop_learner
  SOURCES learner.cc objectives.cc
  PUBLIC tokendrop_train_data
  PRIVATE OpenMP::OpenMP_CXX tokendrop_train_kernels ${TORCH_LIBRARIES})
