find_package(Catch2 3 REQUIRED)
include(Catch)

set(test_options -Xarch_host -O0 -UNDEBUG)
include(Precompile.cmake)

# Makes each Catch2 case of a program a ctest test, run in a process of its own.
function(coxa_register_tests name)
  target_link_libraries(${name} PRIVATE Catch2::Catch2WithMain)
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}/tests")
  target_compile_options(${name} PRIVATE ${test_options})
  use_precompiled_headers(${name})
  catch_discover_tests(${name} TEST_PREFIX "${name}: " DISCOVERY_MODE PRE_TEST ${ARGN})
endfunction()

# Every folder here mirrors one of src/, or tests the installed product as a whole.
file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory("${folder}")
endforeach()
