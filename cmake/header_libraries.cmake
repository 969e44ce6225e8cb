# Libraries that come as headers alone, and that we compile once. They get -O1
# for the reason that cmake/profiles.cmake gives.

add_library(tokendrop_cli11 STATIC cmake/cli11.cc)
target_compile_definitions(tokendrop_cli11 PUBLIC CLI11_COMPILE)
target_compile_options(tokendrop_cli11 PRIVATE -O1)
target_link_libraries(tokendrop_cli11 PUBLIC CLI11::CLI11)

# httplib.h has its implementation between two rules, to be cut out there.
function(tokendrop_split_httplib folder)
  file(READ "${HTTPLIB_INCLUDE_DIR}/httplib.h" text)
  string(REPEAT "-" 76 rule)
  string(FIND "${text}" "// ${rule}" begin)
  string(FIND "${text}" "// ${rule}" end REVERSE)
  if(begin EQUAL end)
    message(FATAL_ERROR "httplib.h has no part that can be compiled apart")
  endif()
  math(EXPR size "${end} - ${begin}")
  string(SUBSTRING "${text}" 0 ${begin} head)
  string(SUBSTRING "${text}" ${begin} ${size} body)
  string(SUBSTRING "${text}" ${end} -1 tail)
  string(REPLACE "inline " "" body "${body}")
  file(CONFIGURE OUTPUT "${folder}/httplib.h" CONTENT "@head@@tail@" @ONLY)
  file(CONFIGURE OUTPUT "${folder}/httplib.inc" CONTENT "@body@" @ONLY)
endfunction()

tokendrop_split_httplib("${PROJECT_BINARY_DIR}/httplib")
add_library(tokendrop_httplib STATIC cmake/httplib.cc)
target_include_directories(tokendrop_httplib SYSTEM PUBLIC "${PROJECT_BINARY_DIR}/httplib")
# With "Expect: 100-continue", a request to an HTTP/1.0 server waits a second.
target_compile_definitions(tokendrop_httplib PUBLIC
  CPPHTTPLIB_OPENSSL_SUPPORT CPPHTTPLIB_EXPECT_100_THRESHOLD=0)
target_compile_options(tokendrop_httplib PRIVATE -O1)
target_link_libraries(tokendrop_httplib PUBLIC OpenSSL::SSL Threads::Threads)
