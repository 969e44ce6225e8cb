foreach(file page.html page.css page.js document.js)
  string(REPLACE . _ variable ${file})
  file(READ page/${file} ${variable})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/${file})
endforeach()
configure_file(page/page_files.h.in page_files.h @ONLY)

tokendrop_library(tokendrop_http_server PROFILE cold
  SOURCES
    api_call.cc connection.cc connections.cc downloads.cc exchange.cc
    incoming_request.cc libre_file_routes.cc libre_translate_routes.cc listener.cc
    metrics_routes.cc origins.cc page_routes.cc rpc_routes.cc
  PUBLIC tokendrop_server
  PRIVATE OpenSSL::SSL re2::re2 tokendrop_httplib)
target_include_directories(tokendrop_http_server SYSTEM PRIVATE
  "${CMAKE_CURRENT_BINARY_DIR}")
