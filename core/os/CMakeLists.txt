tokendrop_library(tokendrop_os
  SOURCES cpu_count.cc files.cc labelled_path.cc mapped_file.cc progress.cc
  PUBLIC tokendrop_base
  PRIVATE indicators::indicators)
