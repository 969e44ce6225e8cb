add_subdirectory(table)

tokendrop_library(tokendrop_input
  SOURCES
    aligned_text.cc byte_source.cc file_format.cc line_reader.cc parallel_text.cc
    po_table.cc sgml.cc word_pairs.cc xml_document.cc xml_table.cc
  PUBLIC tokendrop_os tokendrop_table
  PRIVATE gettextpo ICU::i18n ICU::uc pugixml::pugixml ZLIB::ZLIB)

tokendrop_fuzzer(data_file_fuzzer tokendrop_input)
tokendrop_fuzzer(plain_text_fuzzer tokendrop_input)
