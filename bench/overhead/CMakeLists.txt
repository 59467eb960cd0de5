# The programs that ./run drives. None links a HIP runtime.
foreach(program measure count floor)
  add_executable(overhead_${program} ${program}.cpp)
  target_compile_definitions(overhead_${program} PRIVATE
    ROCR_LIBRARY="${COXA_ROCR_LIBRARY}" GPU_LIBRARY="$<TARGET_FILE:coxa-gpu>")
  target_link_libraries(overhead_${program} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  add_dependencies(overhead_${program} product)
endforeach()
target_link_libraries(overhead_measure PRIVATE coxa_headers)
target_link_libraries(overhead_count PRIVATE coxa_headers)
target_include_directories(overhead_count PRIVATE "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(overhead_floor PRIVATE hsa-runtime64::hsa-runtime64)

# ./run compiles the kernel for the device present. This gives the linters its flags.
add_library(overhead_kernel OBJECT EXCLUDE_FROM_ALL kernel.hip)
set_source_files_properties(kernel.hip PROPERTIES LANGUAGE CXX COMPILE_OPTIONS "${COXA_HIP_FLAGS};--offload-arch=gfx942")
