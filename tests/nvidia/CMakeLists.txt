# What can be checked without a card. scripts/test-nvidia runs the rest.
function(add_nvidia_test name script)
  add_test(NAME "nvidia: ${name}" COMMAND "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/${script}")
  set_tests_properties("nvidia: ${name}" PROPERTIES SKIP_RETURN_CODE 77 ${ARGN}
    ENVIRONMENT "TEST_BUILD=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/hardware")
endfunction()

add_nvidia_test("the runner" test_runner.py)
