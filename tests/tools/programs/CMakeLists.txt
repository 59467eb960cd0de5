# A user's project, in the three shapes that FLAVOUR names. It is no part of Coxa's own build.
cmake_minimum_required(VERSION 3.24)
if(FLAVOUR STREQUAL "language")
  project(consumer LANGUAGES CXX HIP)
else()
  project(consumer LANGUAGES CXX)
endif()

if(FLAVOUR STREQUAL "fetch")
  include(FetchContent)
  FetchContent_Declare(coxa SOURCE_DIR "${COXA_SOURCE}")
  FetchContent_MakeAvailable(coxa)
endif()
find_package(hip 6.0 REQUIRED)
find_package(hiprtc REQUIRED)

add_executable(sum sum.hip)
if(NOT FLAVOUR STREQUAL "language")
  set_source_files_properties(sum.hip PROPERTIES LANGUAGE CXX)
  target_link_libraries(sum PRIVATE hip::device)
endif()

add_executable(host_only host_only.c)
set_source_files_properties(host_only.c PROPERTIES LANGUAGE CXX)
target_link_libraries(host_only PRIVATE hip::host)

add_executable(compile compile.cpp)
target_link_libraries(compile PRIVATE hiprtc::hiprtc)
