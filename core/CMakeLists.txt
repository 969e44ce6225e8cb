tokendrop_library(tokendrop_base
  SOURCES
    direction.cc json_fields.cc language.cc language_groups.cc
    model_languages.cc segmentation.cc sha256.cc text_options.cc translator.cc
    unicode.cc
  PUBLIC
    absl::absl_check absl::cord absl::flat_hash_map absl::span absl::statusor
    absl::str_format absl::strings absl::synchronization absl::time
    nlohmann_json::nlohmann_json Threads::Threads
  PRIVATE ICU::i18n ICU::uc OpenSSL::Crypto re2::re2)

add_subdirectory(os)
add_subdirectory(input)
add_subdirectory(cli)
add_subdirectory(text)

# What any other folder may use.
add_library(tokendrop_core INTERFACE)
target_link_libraries(tokendrop_core INTERFACE tokendrop_input tokendrop_text)

tokendrop_test(core_test
  SOURCES
    direction_test.cc language_test.cc model_languages_test.cc
    input/line_reader_test.cc input/parallel_text_test.cc os/cpu_count_test.cc
    os/file_claims_test.cc os/files_test.cc segmentation_test.cc
  LIBRARIES ZLIB::ZLIB)
