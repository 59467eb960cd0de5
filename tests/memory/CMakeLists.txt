# Small devices, so that running out of memory is cheap.
coxa_add_program(memory_test SOURCES allocation_test.cpp transfer_test.hip pool_test.hip mapping_test.hip model_test.cpp
  forms_test.hip managed_test.cpp host_mapping_test.hip external_test.hip pageable_test.hip rules_test.hip
  mipmap_test.cpp TARGETS gfx942 gfx1100)
coxa_register_tests(memory_test PROPERTIES TIMEOUT 200
  ENVIRONMENT COXA_GPU=gfx942,gfx942 ENVIRONMENT_MODIFICATION COXA_GPU_MEMORY=set:768M)

# The same under the liberties that hardware may take, with a small BAR; and on a driver without SVM.
add_test(NAME "memory_test: strict" COMMAND memory_test "[ordering]")
set_tests_properties("memory_test: strict" PROPERTIES
  ENVIRONMENT "COXA_GPU=gfx942,gfx942;COXA_GPU_MEMORY=768M;COXA_STRICT=4;COXA_MACHINE=no-apu")
add_test(NAME "memory_test: without SVM" COMMAND memory_test "[host pages]")
set_tests_properties("memory_test: without SVM" PROPERTIES ENVIRONMENT "COXA_GPU=gfx942,gfx942;HSA_USE_SVM=0")

add_executable(runtime_map_test address_map_test.cpp "${PROJECT_SOURCE_DIR}/src/memory/address_map.cpp")
target_link_libraries(runtime_map_test PRIVATE coxa_base coxa_headers)
coxa_register_tests(runtime_map_test)
