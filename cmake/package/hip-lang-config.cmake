# CMake loads this when a project enables the HIP language, and links the target that it names to all HIP code.
get_filename_component(_hip_lang_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

set(HIP_COMPILER clang)
set(HIP_RUNTIME rocclr)

if(NOT TARGET hip-lang::device)
  foreach(_hip_lang_name amdhip64 host device)
    add_library(hip-lang::${_hip_lang_name} INTERFACE IMPORTED)
    set_target_properties(hip-lang::${_hip_lang_name} PROPERTIES
      INTERFACE_COMPILE_DEFINITIONS "$<$<COMPILE_LANGUAGE:HIP>:__HIP_ROCclr__=1>"
      INTERFACE_INCLUDE_DIRECTORIES "${_hip_lang_prefix}/include"
      INTERFACE_LINK_DIRECTORIES "${_hip_lang_prefix}/lib"
      INTERFACE_LINK_LIBRARIES "${_hip_lang_prefix}/lib/libamdhip64.so")
  endforeach()
  set_target_properties(hip-lang::device PROPERTIES
    INTERFACE_LINK_OPTIONS "$<$<LINK_LANGUAGE:HIP>:--hip-link>")
endif()

set(_CMAKE_HIP_DEVICE_RUNTIME_TARGET hip-lang::device)
unset(_hip_lang_prefix)
