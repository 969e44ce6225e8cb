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
find_package(pugixml CONFIG REQUIRED)
find_package(re2 CONFIG REQUIRED)
find_package(sentencepiece CONFIG REQUIRED)
find_package(tomlplusplus CONFIG REQUIRED)
find_package(ZLIB REQUIRED)

# Gettext ships no CMake package for its library.
find_path(GETTEXTPO_INCLUDE_DIR gettext-po.h REQUIRED)
find_library(GETTEXTPO_LIBRARY gettextpo REQUIRED)
add_library(gettextpo UNKNOWN IMPORTED)
set_target_properties(gettextpo PROPERTIES
  IMPORTED_LOCATION "${GETTEXTPO_LIBRARY}"
  INTERFACE_INCLUDE_DIRECTORIES "${GETTEXTPO_INCLUDE_DIR}")

# The package of cpp-httplib would also ask for zstd, which we do not use.
find_path(HTTPLIB_INCLUDE_DIR httplib.h REQUIRED)

if(NOT TOKENDROP_SLIM)
  include(cmake/torch.cmake)
endif()

if(TOKENDROP_TESTS)
  find_package(GTest CONFIG REQUIRED)
  enable_testing()
endif()
