tokendrop_library(tokendrop_core
  SOURCES
    aligned_text.cc byte_source.cc cpu_count.cc files.cc json_fields.cc
    language.cc
    line_reader.cc progress.cc segmentation.cc sha256.cc translator.cc unicode.cc
  PUBLIC
    absl::absl_check absl::flat_hash_map absl::span absl::statusor
    absl::str_format absl::strings absl::synchronization absl::time
    nlohmann_json::nlohmann_json Threads::Threads
  PRIVATE ICU::i18n ICU::uc indicators::indicators OpenSSL::Crypto ZLIB::ZLIB)

tokendrop_library(tokendrop_command_line
  SOURCES command_line.cc
  PUBLIC tokendrop_core tokendrop_cli11)
target_compile_definitions(tokendrop_command_line PRIVATE
  TOKENDROP_VERSION="${PROJECT_VERSION}")
