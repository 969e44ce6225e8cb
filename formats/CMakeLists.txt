add_subdirectory(table)
add_subdirectory(catalogues)
add_subdirectory(documents)

tokendrop_library(tokendrop_formats
  SOURCES
    aligned_text.cc byte_source.cc file_format.cc line_reader.cc parallel_text.cc
    po_syntax.cc po_table.cc sgml.cc word_pairs.cc xliff_file.cc xml_file.cc
    xml_table.cc
  PUBLIC tokendrop_noise tokendrop_table
  PRIVATE gettextpo ICU::i18n ICU::uc re2::re2 ZLIB::ZLIB)

tokendrop_fuzzer(data_file_fuzzer tokendrop_formats)
tokendrop_fuzzer(plain_text_fuzzer tokendrop_formats)

tokendrop_test(formats_test
  SOURCES line_reader_test.cc parallel_text_test.cc
  LIBRARIES tokendrop_formats ZLIB::ZLIB)
