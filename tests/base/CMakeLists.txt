file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(base_test ${sources})
target_link_libraries(base_test PRIVATE coxa_base)
coxa_register_tests(base_test)
