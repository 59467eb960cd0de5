add_library(coxa_headers INTERFACE)
target_include_directories(coxa_headers INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_definitions(coxa_headers INTERFACE __HIP_PLATFORM_AMD__)

file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" hip/*)
list(TRANSFORM headers PREPEND "${COXA_PREFIX}/include/" OUTPUT_VARIABLE copies)
add_custom_command(OUTPUT ${copies} DEPENDS ${headers} COMMENT "Copying the headers" VERBATIM COMMAND
  "${CMAKE_COMMAND}" -E copy_directory "${CMAKE_CURRENT_SOURCE_DIR}/hip" "${COXA_PREFIX}/include/hip")
add_custom_target(prefix_headers DEPENDS ${copies})
add_dependencies(product prefix_headers)
