# A library with ROCR's name and few of its functions, as an old one has.
add_library(old_rocr SHARED old_rocr.c)
set_target_properties(old_rocr PROPERTIES OUTPUT_NAME hsa-runtime64 SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY old)

add_custom_command(OUTPUT constructors.co DEPENDS constructors.hip VERBATIM COMMAND "${CMAKE_CXX_COMPILER}" -x hip -O2 -c
  --cuda-device-only -nogpuinc -nogpulib --offload-arch=gfx942,gfx1100 -fgpu-allow-device-init
  "${CMAKE_CURRENT_SOURCE_DIR}/constructors.hip" -o constructors.co)

coxa_add_program(hsa_test SOURCES rocr_test.cpp machine_test.hip cooperative_test.hip constructors.co
  TARGETS gfx942 gfx90a gfx1100)
target_include_directories(hsa_test PRIVATE "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(hsa_test PRIVATE ${CMAKE_DL_LIBS})
target_link_options(hsa_test PRIVATE LINKER:--export-dynamic-symbol=open)
add_dependencies(hsa_test old_rocr)
coxa_register_tests(hsa_test PROPERTIES ENVIRONMENT "COXA_GPU=gfx942")
