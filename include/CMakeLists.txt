add_library(coxa_headers INTERFACE)
target_include_directories(coxa_headers INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_definitions(coxa_headers INTERFACE __HIP_PLATFORM_AMD__)

add_custom_target(prefix_headers VERBATIM COMMAND
  "${CMAKE_COMMAND}" -E copy_directory_if_different "${CMAKE_CURRENT_SOURCE_DIR}/hip" "${COXA_PREFIX}/include/hip")
add_dependencies(product prefix_headers)
