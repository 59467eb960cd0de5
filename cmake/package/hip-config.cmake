# find_package(hip). hip::host is the runtime, for any compiler. hip::device also compiles a target's C++ sources as
# HIP, for the GPUs in GPU_TARGETS, and needs hipcc or clang as the C++ compiler.
get_filename_component(HIP_PACKAGE_PREFIX_DIR "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

set(HIP_PLATFORM amd)
set(HIP_COMPILER clang)
set(HIP_RUNTIME rocclr)
foreach(_hip_name hip HIP)
  set(${_hip_name}_INCLUDE_DIR "${HIP_PACKAGE_PREFIX_DIR}/include")
  set(${_hip_name}_INCLUDE_DIRS "${HIP_PACKAGE_PREFIX_DIR}/include")
  set(${_hip_name}_LIB_INSTALL_DIR "${HIP_PACKAGE_PREFIX_DIR}/lib")
  set(${_hip_name}_BIN_INSTALL_DIR "${HIP_PACKAGE_PREFIX_DIR}/bin")
  set(${_hip_name}_HIPCC_EXECUTABLE "${HIP_PACKAGE_PREFIX_DIR}/bin/hipcc")
  set(${_hip_name}_HIPCONFIG_EXECUTABLE "${HIP_PACKAGE_PREFIX_DIR}/bin/hipconfig")
  set(${_hip_name}_LIBRARY hip::host hip::device)
  set(${_hip_name}_LIBRARIES hip::host hip::device)
endforeach()

if(NOT HIP_CXX_COMPILER)
  set(HIP_CXX_COMPILER "${CMAKE_CXX_COMPILER}")
endif()
if(NOT DEFINED ROCM_PATH)
  set(ROCM_PATH "${HIP_PACKAGE_PREFIX_DIR}")
endif()
if(NOT DEFINED HIP_CLANG_NUM_PARALLEL_JOBS)
  set(HIP_CLANG_NUM_PARALLEL_JOBS 1)
endif()
set(HIP_CLANG_ROOT "${HIP_PACKAGE_PREFIX_DIR}/llvm")
set(HIP_CLANG_SUPPORTS_PARALLEL_JOBS ON)
set(AMD_DEVICE_LIBS_PREFIX "${HIP_PACKAGE_PREFIX_DIR}")

# AMD's package brings these with it.
foreach(_hip_name amd_comgr hsa-runtime64)
  find_package(${_hip_name} CONFIG QUIET HINTS "${HIP_PACKAGE_PREFIX_DIR}/lib/cmake")
endforeach()
if(CMAKE_C_COMPILER_LOADED OR CMAKE_CXX_COMPILER_LOADED)
  find_package(Threads QUIET)
endif()

function(hip_add_interface_compile_flags target)
  list(JOIN ARGN " " flags)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_COMPILE_OPTIONS "$<$<COMPILE_LANGUAGE:CXX>:SHELL:${flags}>")
endfunction()
function(hip_add_interface_link_flags target)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_OPTIONS "$<$<LINK_LANGUAGE:CXX>:${ARGN}>")
endfunction()

# A project that sets an empty list names its targets by other means, or leaves them to the compiler.
if(NOT GPU_TARGETS AND DEFINED AMDGPU_TARGETS)
  set(GPU_TARGETS "${AMDGPU_TARGETS}")
elseif(NOT DEFINED GPU_TARGETS)
  execute_process(COMMAND "${hip_BIN_INSTALL_DIR}/rocm_agent_enumerator" OUTPUT_VARIABLE _hip_flags)
  string(REGEX MATCHALL "gfx[0-9a-f]+" _hip_flags "${_hip_flags}")
  if(NOT _hip_flags)
    set(_hip_flags gfx942)
  endif()
  list(REMOVE_DUPLICATES _hip_flags)
  set(GPU_TARGETS ${_hip_flags})
endif()
set(GPU_BUILD_TARGETS ${GPU_TARGETS})

if(TARGET hip::host)
  return()
endif()

# The link directory gives the program the C++ library that the runtime needs.
add_library(hip::amdhip64 SHARED IMPORTED)
set_target_properties(hip::amdhip64 PROPERTIES
  IMPORTED_LOCATION "${hip_LIB_INSTALL_DIR}/libamdhip64.so.7"
  IMPORTED_SONAME libamdhip64.so.7
  INTERFACE_COMPILE_DEFINITIONS __HIP_PLATFORM_AMD__=1
  INTERFACE_INCLUDE_DIRECTORIES "${hip_INCLUDE_DIR}"
  INTERFACE_LINK_DIRECTORIES "${hip_LIB_INSTALL_DIR}")

add_library(hip::host INTERFACE IMPORTED)
set_target_properties(hip::host PROPERTIES INTERFACE_LINK_LIBRARIES hip::amdhip64)

set(_hip_flags ${GPU_TARGETS})
list(REMOVE_DUPLICATES _hip_flags)
list(TRANSFORM _hip_flags PREPEND --offload-arch=)
list(APPEND _hip_flags "--rocm-path=${HIP_PACKAGE_PREFIX_DIR}")

add_library(hip::device INTERFACE IMPORTED)
set_target_properties(hip::device PROPERTIES
  INTERFACE_LINK_LIBRARIES hip::host
  INTERFACE_COMPILE_OPTIONS "$<$<COMPILE_LANGUAGE:CXX>:-xhip;${_hip_flags}>"
  INTERFACE_LINK_OPTIONS "$<$<LINK_LANGUAGE:CXX>:--hip-link;${_hip_flags}>")
unset(_hip_flags)
