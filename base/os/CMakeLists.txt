tokendrop_library(tokendrop_os PROFILE cold
  SOURCES
    child_process.cc cpu_count.cc file_claims.cc files.cc labelled_path.cc
    mapped_file.cc output_folder.cc small_file.cc
  PUBLIC tokendrop_base)
