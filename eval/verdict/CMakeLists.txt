tokendrop_library(tokendrop_verdict PROFILE cold
  SOURCES check_gates.cc comparison.cc judge.cc misfit.cc
  PUBLIC tokendrop_eval)
