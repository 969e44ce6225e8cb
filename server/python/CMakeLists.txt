# The whole Python package, as the component `python`. Its prefix is site-packages.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module
  Development.SABIModule)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

# nanobind itself has no stable ABI before Python 3.12. So the wheel, which is one
# file for every version, leaves that part to the package nanobind-backend.
if(SKBUILD)
  set(mode BACKEND_MODULE nanobind_backend)
endif()
nanobind_add_module(_engine ${mode} NB_SUPPRESS_WARNINGS PROTECT_STACK module.cc service.cc)
tokendrop_configure(_engine own)
set_target_properties(_engine PROPERTIES UNITY_BUILD ${TOKENDROP_UNITY} UNITY_BUILD_RELOCATABLE ON)
target_link_libraries(_engine PRIVATE tokendrop_hub tokendrop_server)
# Other modules bring their own Abseil, protobuf and `new`.
target_link_options(_engine PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map" LINKER:--as-needed)

set(stubs "${CMAKE_CURRENT_BINARY_DIR}/stubs")
foreach(package v1 internal internal/v1)
  file(CONFIGURE OUTPUT "${stubs}/tokendrop/${package}/__init__.py" CONTENT "")
endforeach()
set(service tokendrop/v1/translation.proto)
add_custom_command(TARGET _engine POST_BUILD
  COMMAND protobuf::protoc "--python_out=${stubs}" "--pyi_out=${stubs}"
    ${service} tokendrop/internal/v1/status_details.proto
  COMMAND protobuf::protoc "--grpc_out=${stubs}"
    "--plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_python_plugin>" ${service}
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}/proto")

set(component COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS _engine DESTINATION tokendrop ${component})
install(DIRECTORY "${PROJECT_SOURCE_DIR}/client/python/src/tokendrop" "${stubs}/tokendrop"
  DESTINATION . ${component} PATTERN __pycache__ EXCLUDE)
tokendrop_install_shared(tokendrop/share/tokendrop ${component})

# A wheel has nowhere else for the programs.
if(SKBUILD)
  install(TARGETS tokendrop tokendrop-server DESTINATION tokendrop/bin ${component})
  install(FILES "${PROJECT_SOURCE_DIR}/scripts/wheel/tokendrop_commands.py"
    DESTINATION . ${component})
endif()
