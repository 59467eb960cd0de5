coxa_add_program(stress_test SOURCES injection_test.hip soak_test.hip)
target_compile_definitions(stress_test PRIVATE "COXA_MODULE=\"${PROJECT_BINARY_DIR}/tests/library/bundle.co\"")
add_dependencies(stress_test library_test)
coxa_register_tests(stress_test PROPERTIES ENVIRONMENT "COXA_GPU=gfx942")
