find_package(LLVM REQUIRED CONFIG)

# The tests of the JIT's own passes use it too.
add_library(assembled_units STATIC units.cpp)
target_include_directories(assembled_units SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_include_directories(assembled_units PUBLIC "${PROJECT_SOURCE_DIR}/tests")
target_compile_options(assembled_units PRIVATE -O0)
target_link_libraries(assembled_units PUBLIC coxa_compiler PRIVATE LLVM)

# It links nothing of the CPU's engines, which shows that the front needs none.
add_executable(compiler_test passes_test.cpp)
target_link_libraries(compiler_test PRIVATE assembled_units)
coxa_register_tests(compiler_test)
