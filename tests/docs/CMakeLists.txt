foreach(suite pages examples)
  add_test(NAME "docs: ${suite}" COMMAND "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/test_manual_${suite}.py")
endforeach()
set_tests_properties("docs: examples" PROPERTIES ENVIRONMENT "TEST_PREFIX=${COXA_PREFIX}")
