tokendrop_library(tokendrop_base
  SOURCES
    detect_language.cc json_fields.cc language.cc language_groups.cc
    segmentation.cc sha256.cc unicode.cc
  PUBLIC
    absl::absl_check absl::cord absl::flat_hash_map absl::span absl::statusor
    absl::str_format absl::strings absl::synchronization absl::time
    nlohmann_json::nlohmann_json Threads::Threads
  PRIVATE cld2 ICU::i18n ICU::uc OpenSSL::Crypto)

add_subdirectory(os)

tokendrop_test(base_test
  SOURCES
    detect_language_test.cc language_test.cc os/cpu_count_test.cc
    os/file_claims_test.cc os/files_test.cc segmentation_test.cc)
