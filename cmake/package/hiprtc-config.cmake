# find_package(hiprtc): the run-time compiler, as hiprtc::hiprtc.
get_filename_component(hiprtc_LIB_INSTALL_DIR "${CMAKE_CURRENT_LIST_DIR}/../.." ABSOLUTE)
get_filename_component(hiprtc_INCLUDE_DIR "${hiprtc_LIB_INSTALL_DIR}/../include" ABSOLUTE)
get_filename_component(hiprtc_BIN_INSTALL_DIR "${hiprtc_LIB_INSTALL_DIR}/../bin" ABSOLUTE)
set(hiprtc_INCLUDE_DIRS "${hiprtc_INCLUDE_DIR}")
set(hiprtc_LIBRARY hiprtc::hiprtc)
set(hiprtc_LIBRARIES hiprtc::hiprtc)

if(NOT TARGET hiprtc::hiprtc)
  add_library(hiprtc::hiprtc SHARED IMPORTED)
  set_target_properties(hiprtc::hiprtc PROPERTIES
    IMPORTED_LOCATION "${hiprtc_LIB_INSTALL_DIR}/libhiprtc.so.7"
    IMPORTED_SONAME libhiprtc.so.7
    INTERFACE_COMPILE_DEFINITIONS __HIP_PLATFORM_AMD__=1
    INTERFACE_INCLUDE_DIRECTORIES "${hiprtc_INCLUDE_DIR}"
    INTERFACE_LINK_DIRECTORIES "${hiprtc_LIB_INSTALL_DIR}")
endif()
