coxa_add_program(api_test SOURCES device_test.cpp launch_test.hip tracer_test.hip records_test.hip TARGETS gfx942 gfx1100)
target_link_libraries(api_test PRIVATE ${CMAKE_DL_LIBS})
coxa_register_tests(api_test PROPERTIES ENVIRONMENT "COXA_GPU=gfx942,gfx1100")

add_test(NAME "api: coverage" COMMAND "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/test_coverage.py")
set_tests_properties("api: coverage" PROPERTIES ENVIRONMENT "TEST_BUILD=${PROJECT_BINARY_DIR};TEST_NM=${CMAKE_NM}")
