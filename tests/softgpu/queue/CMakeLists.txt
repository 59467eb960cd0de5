file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(queue_test ${sources})
target_link_libraries(queue_test PRIVATE hsa_client)
coxa_register_tests(queue_test PROPERTIES TIMEOUT 60)
