tokendrop_library(tokendrop_core
  SOURCES
    aligned_text.cc byte_source.cc columns.cc cpu_count.cc delimited_table.cc
    files.cc json_fields.cc json_table.cc labelled_path.cc language.cc
    line_reader.cc mapped_file.cc parallel_text.cc progress.cc segmentation.cc
    sgml.cc sha256.cc translator.cc unicode.cc xml_table.cc
  PUBLIC
    absl::absl_check absl::cord absl::flat_hash_map absl::span absl::statusor
    absl::str_format absl::strings absl::synchronization absl::time
    nlohmann_json::nlohmann_json Threads::Threads
  PRIVATE
    ICU::i18n ICU::uc indicators::indicators OpenSSL::Crypto pugixml::pugixml
    ZLIB::ZLIB)

tokendrop_library(tokendrop_command_line
  SOURCES command_line.cc read_flags.cc
  PUBLIC tokendrop_core tokendrop_cli11)
target_compile_definitions(tokendrop_command_line PRIVATE
  TOKENDROP_VERSION="${PROJECT_VERSION}")

tokendrop_test(core_test
  SOURCES
    cpu_count_test.cc files_test.cc line_reader_test.cc parallel_text_test.cc
    segmentation_test.cc
  LIBRARIES ZLIB::ZLIB)

tokendrop_fuzzer(data_file_fuzzer tokendrop_core)
tokendrop_fuzzer(plain_text_fuzzer tokendrop_core)
