# find_package(tokendrop) gives the target tokendrop::client.

include(CMakeFindDependencyMacro)

# `./run install` keeps the libraries here; in a conda environment they are in
# the prefix itself.
get_filename_component(tokendrop_private "${CMAKE_CURRENT_LIST_DIR}/../../tokendrop" ABSOLUTE)
set(tokendrop_outer_path "${CMAKE_PREFIX_PATH}")
list(PREPEND CMAKE_PREFIX_PATH "${tokendrop_private}")
find_dependency(Threads)
find_dependency(absl CONFIG)
find_dependency(ICU COMPONENTS uc i18n)
find_dependency(LibXml2)
find_dependency(OpenSSL COMPONENTS Crypto)
find_dependency(Protobuf CONFIG)
find_dependency(gRPC CONFIG)
find_dependency(re2 CONFIG)
find_dependency(ZLIB)
set(CMAKE_PREFIX_PATH "${tokendrop_outer_path}")

if(NOT TARGET tokendrop::client)
  include("${CMAKE_CURRENT_LIST_DIR}/targets.cmake")
  # The system's C++ library may be older than the one that these need.
  if(EXISTS "${tokendrop_private}/lib/libstdc++.so.6")
    set_property(TARGET tokendrop::client APPEND PROPERTY
      INTERFACE_LINK_LIBRARIES "${tokendrop_private}/lib/libstdc++.so.6")
  endif()
endif()
