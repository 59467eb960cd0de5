find_package(LLVM REQUIRED CONFIG)
coxa_add_program(jit_subject SOURCES subject.hip)

add_test(NAME "jit: tiers and cache" COMMAND "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/test_jit.py")
set_tests_properties("jit: tiers and cache" PROPERTIES ENVIRONMENT
  "TEST_PREFIX=${COXA_PREFIX};TEST_SUBJECT=$<TARGET_FILE:jit_subject>;TEST_LLVM=$<TARGET_FILE:LLVM>;TEST_CMAKE=${CMAKE_COMMAND};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/tools")

add_executable(plan_test plan_test.cpp)
target_link_libraries(plan_test PRIVATE coxa_jit assembled_units)
coxa_register_tests(plan_test)
