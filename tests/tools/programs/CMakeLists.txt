# A user's project, in the four shapes that FLAVOUR names. It is no part of Coxa's own build.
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

# A fetched prefix is not yet built.
if(NOT HIP_CXX_COMPILER STREQUAL CMAKE_CXX_COMPILER OR NOT GPU_BUILD_TARGETS OR (NOT FLAVOUR STREQUAL "fetch" AND NOT
    (EXISTS "${HIP_CLANG_ROOT}/bin/amdgpu-arch" AND TARGET hsa-runtime64::hsa-runtime64 AND TARGET amd_comgr)))
  message(FATAL_ERROR "The package lacks what AMD's gives")
endif()

if(FLAVOUR STREQUAL "module")
  list(APPEND CMAKE_MODULE_PATH "${ROCM_PATH}/lib/cmake/hip")
  find_package(HIP 7.0 MODULE REQUIRED)
  set_source_files_properties(sum.hip term.hip PROPERTIES HIP_SOURCE_PROPERTY_FORMAT 1)
  hip_add_library(term STATIC term.hip HIPCC_OPTIONS -fgpu-rdc RELEASE --nonsense NVCC_OPTIONS --nonsense)
  hip_add_executable(sum sum.hip CLANG_OPTIONS DEBUG -fgpu-rdc)
  target_compile_definitions(sum PRIVATE ELSEWHERE)
  target_link_libraries(sum term -fgpu-rdc)

  find_package(rocm-core REQUIRED)
  add_executable(rocm_version rocm_version.cpp)
  target_link_libraries(rocm_version PRIVATE rocm-core)
else()
  add_executable(sum sum.hip)
endif()
if(FLAVOUR MATCHES "device|fetch")
  set_source_files_properties(sum.hip PROPERTIES LANGUAGE CXX)
  target_link_libraries(sum PRIVATE hip::device)
endif()

add_executable(host_only host_only.c)
set_source_files_properties(host_only.c PROPERTIES LANGUAGE CXX)
target_link_libraries(host_only PRIVATE hip::host)

add_executable(compile compile.cpp)
target_link_libraries(compile PRIVATE hiprtc::hiprtc)
