add_executable(tools_test tools_test.cpp)
target_link_libraries(tools_test PRIVATE coxa_tools)
coxa_register_tests(tools_test)

# The rest use the product as a user does: installed away from the checkout, under a path with a space in it.
set(installed "${CMAKE_CURRENT_BINARY_DIR}/installed prefix")
add_test(NAME "tools: install" COMMAND "${CMAKE_COMMAND}" --install "${PROJECT_BINARY_DIR}" --prefix "${installed}")
set_tests_properties("tools: install" PROPERTIES FIXTURES_SETUP installed_prefix)

set(suites hipcc targets consumers coxa_tool coxa_run headers host_tools check_text check_suppressions check_sarif
  completion)
if(COXA_BUNDLE)
  list(APPEND suites archives)
endif()
foreach(suite IN LISTS suites)
  add_test(NAME "tools: ${suite}" COMMAND "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/test_${suite}.py")
  set_tests_properties("tools: ${suite}" PROPERTIES FIXTURES_REQUIRED installed_prefix ENVIRONMENT
    "TEST_PREFIX=${installed};TEST_BUILD=${PROJECT_BINARY_DIR};TEST_CMAKE=${CMAKE_COMMAND};TEST_GENERATOR=${CMAKE_GENERATOR};TEST_MAKE=${CMAKE_MAKE_PROGRAM};TEST_CLANG=${CMAKE_CXX_COMPILER};TEST_DEPS=${COXA_DEPS_LIBDIR}/..")
endforeach()
