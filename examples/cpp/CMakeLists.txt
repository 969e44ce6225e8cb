# cmake -S examples/cpp -B out -DCMAKE_PREFIX_PATH=PREFIX && cmake --build out
cmake_minimum_required(VERSION 3.25)
project(translate LANGUAGES C CXX)

find_package(tokendrop CONFIG REQUIRED)

add_executable(translate translate.cc)
target_link_libraries(translate PRIVATE tokendrop::client)

add_executable(engine engine.cc)
target_link_libraries(engine PRIVATE tokendrop::engine)
