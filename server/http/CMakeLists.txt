# Each file's text, in a variable such as page_html.
foreach(file
    page/page.html page/page.css page/page.js page/document.js openapi.json
    libre/spec.json ../../proto/tokendrop/v1/translation.proto)
  cmake_path(GET file FILENAME variable)
  string(REPLACE . _ variable ${variable})
  file(READ ${file} ${variable})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
endforeach()
configure_file(page/page_files.h.in page_files.h @ONLY)
configure_file(openapi_files.h.in openapi_files.h @ONLY)

tokendrop_library(tokendrop_http_server PROFILE cold
  SOURCES
    api_call.cc connection.cc connections.cc describe_rpcs.cc exchange.cc
    incoming_request.cc listener.cc monitoring_routes.cc openapi.cc origins.cc
    page_routes.cc rpc_routes.cc
    libre/about_routes.cc libre/downloads.cc libre/file_routes.cc libre/protocol.cc
    libre/text_routes.cc
  PUBLIC tokendrop_server
  PRIVATE OpenSSL::SSL re2::re2 tokendrop_httplib)
target_include_directories(tokendrop_http_server SYSTEM PRIVATE
  "${CMAKE_CURRENT_BINARY_DIR}")
