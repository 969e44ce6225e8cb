# Finds every library. Point CMAKE_PREFIX_PATH at the places that hold them.

# Found first, or a second configure adds -pthread and rebuilds everything.
set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

find_package(absl CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(hwy CONFIG REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc i18n)
find_package(indicators CONFIG REQUIRED)
find_package(LibXml2 REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto SSL)
find_package(Protobuf CONFIG REQUIRED)
find_package(gRPC CONFIG REQUIRED)
find_package(prometheus-cpp CONFIG REQUIRED)
find_package(re2 CONFIG REQUIRED)
find_package(sentencepiece CONFIG REQUIRED)
find_package(tomlplusplus CONFIG REQUIRED)
find_package(ZLIB REQUIRED)

# A target NAME for a library that ships no CMake package that we can use.
function(tokendrop_find_library name header)
  find_path(${name}_INCLUDE_DIR ${header} REQUIRED)
  find_library(${name}_LIBRARY ${name} REQUIRED)
  add_library(${name} UNKNOWN IMPORTED)
  set_target_properties(${name} PROPERTIES
    IMPORTED_LOCATION "${${name}_LIBRARY}"
    INTERFACE_INCLUDE_DIRECTORIES "${${name}_INCLUDE_DIR}")
endfunction()

tokendrop_find_library(cld2 cld2/public/compact_lang_det.h)
tokendrop_find_library(cmark-gfm cmark-gfm.h)
tokendrop_find_library(cmark-gfm-extensions cmark-gfm-core-extensions.h)
tokendrop_find_library(gettextpo gettext-po.h)
tokendrop_find_library(zip zip.h)

# The package of cpp-httplib would also ask for zstd, which we do not use.
find_path(HTTPLIB_INCLUDE_DIR httplib.h REQUIRED)

if(NOT TOKENDROP_SLIM)
  include(cmake/torch.cmake)
endif()

if(TOKENDROP_TESTS)
  find_package(GTest CONFIG REQUIRED)
  enable_testing()
endif()
