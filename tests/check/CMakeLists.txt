# Each program is built as a user would build it for checking, at two optimisation levels.
foreach(level O0 O2)
  add_subdirectory(programs ${level})
endforeach()

foreach(suite planted warnings reports)
  add_test(NAME "check: ${suite}" COMMAND "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/test_${suite}.py")
  set_tests_properties("check: ${suite}" PROPERTIES ENVIRONMENT
    "TEST_PREFIX=${COXA_PREFIX};TEST_BUILD=${PROJECT_BINARY_DIR};TEST_CMAKE=${CMAKE_COMMAND};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/tools")
endforeach()

coxa_add_program(planted_images SOURCES images/main.hip TARGETS gfx1100)
