# find_package(tokendrop) gives the targets tokendrop::client and tokendrop::engine.

include(CMakeFindDependencyMacro)

# `./run install` keeps the libraries here; in a conda environment they are in
# the prefix itself.
get_filename_component(tokendrop_private "${CMAKE_CURRENT_LIST_DIR}/../../tokendrop" ABSOLUTE)
set(tokendrop_outer_path "${CMAKE_PREFIX_PATH}")
list(PREPEND CMAKE_PREFIX_PATH "${tokendrop_private}")
find_dependency(Threads)
find_dependency(absl CONFIG)
find_dependency(hwy CONFIG)
find_dependency(ICU COMPONENTS uc i18n)
find_dependency(LibXml2)
find_dependency(OpenSSL COMPONENTS Crypto)
find_dependency(Protobuf CONFIG)
find_dependency(gRPC CONFIG)
find_dependency(re2 CONFIG)
find_dependency(sentencepiece CONFIG)
find_dependency(ZLIB)
foreach(name cld2 cmark-gfm cmark-gfm-extensions gettextpo zip)
  find_library(TOKENDROP_${name} ${name} REQUIRED)
endforeach()
set(CMAKE_PREFIX_PATH "${tokendrop_outer_path}")

if(NOT TARGET tokendrop::client)
  include("${CMAKE_CURRENT_LIST_DIR}/targets.cmake")
  set_property(TARGET tokendrop::client tokendrop::engine APPEND PROPERTY
    INTERFACE_LINK_LIBRARIES "${TOKENDROP_cld2}" "${TOKENDROP_cmark-gfm-extensions}"
    "${TOKENDROP_cmark-gfm}" "${TOKENDROP_gettextpo}" "${TOKENDROP_zip}")
  # Where the GPU plug-in is.
  cmake_path(GET tokendrop_private PARENT_PATH tokendrop_libraries)
  set_property(TARGET tokendrop::engine APPEND PROPERTY
    INTERFACE_LINK_OPTIONS "LINKER:-rpath,${tokendrop_libraries}")
  # The system's C++ library may be older than the one that these need.
  if(EXISTS "${tokendrop_private}/lib/libstdc++.so.6")
    set_property(TARGET tokendrop::client tokendrop::engine APPEND PROPERTY
      INTERFACE_LINK_LIBRARIES "${tokendrop_private}/lib/libstdc++.so.6")
  endif()
endif()
