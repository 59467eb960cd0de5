# CMake loads this when a project enables the HIP language, and links the target that it names to all HIP code.
get_filename_component(_hip_lang_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

if(NOT TARGET hip-lang::device)
  add_library(hip-lang::device INTERFACE IMPORTED)
  set_target_properties(hip-lang::device PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${_hip_lang_prefix}/include"
    INTERFACE_LINK_DIRECTORIES "${_hip_lang_prefix}/lib"
    INTERFACE_LINK_LIBRARIES "${_hip_lang_prefix}/lib/libamdhip64.so"
    INTERFACE_LINK_OPTIONS "$<$<LINK_LANGUAGE:HIP>:--hip-link>")
endif()

set(_CMAKE_HIP_DEVICE_RUNTIME_TARGET hip-lang::device)
unset(_hip_lang_prefix)
