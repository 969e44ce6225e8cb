tokendrop_library(tokendrop_table
  SOURCES
    column_choice.cc columns.cc delimited_table.cc json_table.cc table_header.cc
  PUBLIC tokendrop_text
  PRIVATE ICU::uc)
