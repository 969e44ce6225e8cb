# What `cmake --install` copies. `--component slim` leaves out what needs
# LibTorch. The examples, whose models are for non-commercial use, come only with
# `--component examples`.

include(CMakePackageConfigHelpers)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME slim)

# `./run install` puts the libraries that the programs need into lib/tokendrop.
set(library_path "$ORIGIN/../lib/tokendrop/lib;$ORIGIN/../lib")
set_target_properties(tokendrop tokendrop-server PROPERTIES INSTALL_RPATH "${library_path}")
install(TARGETS tokendrop tokendrop-server DESTINATION bin)
if(NOT TOKENDROP_SLIM)
  set_target_properties(tokendrop-train tokendrop-gpu PROPERTIES
    INSTALL_RPATH "${library_path}")
  install(TARGETS tokendrop-train DESTINATION bin COMPONENT torch)
  install(TARGETS tokendrop-gpu DESTINATION lib COMPONENT torch)
endif()

set(adapter "${PROJECT_SOURCE_DIR}/examples/models/t5-small-robust")

# tokendrop_install_shared(FOLDER [OPTIONS OF install...])
function(tokendrop_install_shared folder)
  install(DIRECTORY "${PROJECT_SOURCE_DIR}/proto/tokendrop/v1"
    DESTINATION ${folder}/proto/tokendrop ${ARGN})
  install(FILES "${PROJECT_SOURCE_DIR}/scripts/pull.py" DESTINATION ${folder} ${ARGN})
  install(DIRECTORY "${adapter}" DESTINATION ${folder}/adapters ${ARGN})
endfunction()
tokendrop_install_shared(share/tokendrop)

# The build has links to what flags/hub/locate.h looks for beside the programs.
function(tokendrop_link_in_build file folder name)
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/${folder}")
  file(CREATE_LINK "${file}" "${PROJECT_BINARY_DIR}/${folder}/${name}" SYMBOLIC)
endfunction()
tokendrop_link_in_build("${PROJECT_SOURCE_DIR}/scripts/pull.py" share/tokendrop pull.py)
tokendrop_link_in_build("${adapter}" share/tokendrop/adapters t5-small-robust)
tokendrop_link_in_build("${PROJECT_SOURCE_DIR}/.env/hub/bin/python3" lib/tokendrop/bin python3)

install(DIRECTORY examples DESTINATION share/tokendrop
  USE_SOURCE_PERMISSIONS COMPONENT examples EXCLUDE_FROM_ALL
  PATTERN __pycache__ EXCLUDE)

# tokendrop_install_library(NAME LIBRARIES...) gives tokendrop::NAME: one archive
# of tokendrop_NAME and all of ours that it links. LIBRARIES are the others'.
function(tokendrop_install_library name)
  set(target tokendrop_installed_${name})
  add_library(${target} STATIC)
  set(pending tokendrop_${name})
  set(parts "")
  while(pending)
    list(POP_FRONT pending part)
    if(part MATCHES "^tokendrop_" AND NOT part IN_LIST parts)
      list(APPEND parts ${part})
      get_target_property(type ${part} TYPE)
      if(type STREQUAL INTERFACE_LIBRARY)
        get_target_property(linked ${part} INTERFACE_LINK_LIBRARIES)
      else()
        get_target_property(linked ${part} LINK_LIBRARIES)
        target_sources(${target} PRIVATE $<TARGET_OBJECTS:${part}>)
      endif()
      list(APPEND pending ${linked})
    endif()
  endwhile()
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name} OUTPUT_NAME tokendrop-${name} LINKER_LANGUAGE CXX)
  target_compile_features(${target} INTERFACE cxx_std_20)
  target_link_libraries(${target} INTERFACE
    absl::absl_check absl::cord absl::flat_hash_map absl::span absl::statusor
    absl::str_format absl::strings absl::synchronization absl::time ICU::i18n ICU::uc
    LibXml2::LibXml2 OpenSSL::Crypto re2::re2 Threads::Threads ZLIB::ZLIB ${ARGN})
  install(TARGETS ${target} EXPORT targets
    ARCHIVE DESTINATION lib INCLUDES DESTINATION include include/tokendrop)
endfunction()

tokendrop_install_library(client gRPC::grpc++ protobuf::libprotobuf)
tokendrop_install_library(engine hwy::hwy sentencepiece ${CMAKE_DL_LIBS})
install(EXPORT targets NAMESPACE tokendrop:: DESTINATION lib/cmake/tokendrop)
write_basic_package_version_file(tokendrop-config-version.cmake
  COMPATIBILITY AnyNewerVersion)
install(FILES cmake/tokendrop-config.cmake
  "${PROJECT_BINARY_DIR}/tokendrop-config-version.cmake"
  DESTINATION lib/cmake/tokendrop)

# The headers that the manual shows, and all that they include.
tokendrop_headers_reached(headers client/connection.h engine/engine.h)
foreach(header IN LISTS headers)
  cmake_path(GET header PARENT_PATH folder)
  install(FILES ${header} DESTINATION include/tokendrop/${folder})
endforeach()
