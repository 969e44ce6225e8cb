# What `cmake --install` copies. The examples, whose models are for
# non-commercial use, come only with `--component examples`.

include(CMakePackageConfigHelpers)

set(programs tokendrop tokendrop-server)
if(NOT TOKENDROP_SLIM)
  list(APPEND programs tokendrop-train)
endif()
# `./run install` puts the libraries that the programs need into lib/tokendrop.
set_target_properties(${programs} PROPERTIES
  INSTALL_RPATH "$ORIGIN/../lib/tokendrop/lib;$ORIGIN/../lib")
install(TARGETS ${programs} DESTINATION bin)
install(DIRECTORY proto/tokendrop/v1 DESTINATION share/tokendrop/proto/tokendrop)
install(DIRECTORY examples DESTINATION share/tokendrop
  USE_SOURCE_PERMISSIONS COMPONENT examples EXCLUDE_FROM_ALL
  PATTERN __pycache__ EXCLUDE)

# The client library, as one archive.
add_library(tokendrop_installed_client STATIC)
foreach(part client proto messages status_details eval metrics noise text
    api os base)
  target_sources(tokendrop_installed_client PRIVATE $<TARGET_OBJECTS:tokendrop_${part}>)
endforeach()
set_target_properties(tokendrop_installed_client PROPERTIES
  EXPORT_NAME client OUTPUT_NAME tokendrop-client LINKER_LANGUAGE CXX)
target_compile_features(tokendrop_installed_client INTERFACE cxx_std_20)
target_link_libraries(tokendrop_installed_client INTERFACE
  absl::absl_check absl::flat_hash_map absl::span absl::statusor absl::strings
  absl::time gRPC::grpc++ ICU::i18n ICU::uc LibXml2::LibXml2 OpenSSL::Crypto
  protobuf::libprotobuf re2::re2 Threads::Threads ZLIB::ZLIB)
install(TARGETS tokendrop_installed_client EXPORT targets
  ARCHIVE DESTINATION lib INCLUDES DESTINATION include include/tokendrop)
install(EXPORT targets NAMESPACE tokendrop:: DESTINATION lib/cmake/tokendrop)
write_basic_package_version_file(tokendrop-config-version.cmake
  COMPATIBILITY AnyNewerVersion)
install(FILES cmake/tokendrop-config.cmake
  "${PROJECT_BINARY_DIR}/tokendrop-config-version.cmake"
  DESTINATION lib/cmake/tokendrop)

# The headers that the manual shows, and all that they include.
set(pending client/connection.h)
set(installed "")
while(pending)
  list(POP_FRONT pending header)
  if(header IN_LIST installed OR NOT EXISTS "${PROJECT_SOURCE_DIR}/${header}")
    continue()
  endif()
  list(APPEND installed ${header})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  file(STRINGS ${header} included REGEX "^#include \"")
  list(TRANSFORM included REPLACE "^#include \"(.*)\"" "\\1")
  list(APPEND pending ${included})
  cmake_path(GET header PARENT_PATH folder)
  install(FILES ${header} DESTINATION include/tokendrop/${folder})
endwhile()
