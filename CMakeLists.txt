cmake_minimum_required(VERSION 3.25)
project(coxa VERSION 0.1.0 LANGUAGES C CXX)

option(COXA_BUILD_TESTS "Build the tests, benchmarks and examples" ${PROJECT_IS_TOP_LEVEL})

include(cmake/Toolchain.cmake)
include(cmake/Precompile.cmake)
include(cmake/Prefix.cmake)
include(cmake/Bundle.cmake)
include(cmake/HipPrograms.cmake)

add_subdirectory(include)
add_subdirectory(src)
add_subdirectory(tools)
include(cmake/Package.cmake)
include(cmake/Install.cmake)

if(COXA_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
  add_subdirectory(examples)
endif()
