# These use a software GPU's parts directly, with no ROCR and no driver.
file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(gpu_parts_test ${sources})
target_link_libraries(gpu_parts_test PRIVATE coxa_queue)
coxa_register_tests(gpu_parts_test PROPERTIES TIMEOUT 60)
