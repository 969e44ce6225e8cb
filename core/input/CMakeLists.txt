tokendrop_library(tokendrop_input
  SOURCES
    aligned_text.cc byte_source.cc columns.cc delimited_table.cc json_table.cc
    line_reader.cc parallel_text.cc sgml.cc xml_table.cc
  PUBLIC tokendrop_os
  PRIVATE ICU::i18n ICU::uc pugixml::pugixml ZLIB::ZLIB)

tokendrop_fuzzer(data_file_fuzzer tokendrop_input)
tokendrop_fuzzer(plain_text_fuzzer tokendrop_input)
