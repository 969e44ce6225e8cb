set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
file(MAKE_DIRECTORY "${generated}")

# An object library, so that descriptors which only reflection uses are linked.
function(tokendrop_generate name proto)
  add_library(${name} OBJECT ${proto})
  protobuf_generate(TARGET ${name} PROTOC_OUT_DIR "${generated}")
  if("GRPC" IN_LIST ARGN)
    protobuf_generate(TARGET ${name} PROTOC_OUT_DIR "${generated}"
      LANGUAGE grpc GENERATE_EXTENSIONS .grpc.pb.h .grpc.pb.cc
      PLUGIN "protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>")
  endif()
  set_target_properties(${name} PROPERTIES
    UNITY_BUILD ${TOKENDROP_UNITY} UNITY_BUILD_RELOCATABLE ON)
  target_include_directories(${name} SYSTEM PUBLIC "${generated}")
  target_link_libraries(${name} PUBLIC gRPC::grpc++ protobuf::libprotobuf)
endfunction()

tokendrop_generate(tokendrop_messages tokendrop/v1/translation.proto GRPC)
tokendrop_generate(tokendrop_status_details
  tokendrop/internal/v1/status_details.proto)
tokendrop_generate(tokendrop_health grpc/health/v1/health.proto GRPC)

tokendrop_library(tokendrop_proto
  SOURCES address.cc convert.cc pem_files.cc rpc_status.cc
  PUBLIC absl::log_globals tokendrop_api tokendrop_messages
  PRIVATE OpenSSL::Crypto tokendrop_status_details)
