set(COXA_RANDOM_SEED 1 CACHE STRING "Seed of the random programs")
set(COXA_RANDOM_PROGRAMS 5 CACHE STRING "Number of random programs")

# The programs are compiled for the host, and for each kind of wave with and without optimisation.
set(generated "${CMAKE_CURRENT_BINARY_DIR}/programs.cpp")
add_custom_command(OUTPUT "${generated}" DEPENDS generate_programs.py VERBATIM COMMAND Python3::Interpreter
  "${CMAKE_CURRENT_SOURCE_DIR}/generate_programs.py" ${COXA_RANDOM_SEED} ${COXA_RANDOM_PROGRAMS} "${generated}")
set(exact_arithmetic -ffp-contract=off -fwrapv -fno-math-errno)
foreach(variant gfx90a gfx942 gfx950 gfx1100 gfx1100-wave64 gfx1201 gfx1201-wave64)
  string(REPLACE "-wave64" ";-mwavefrontsize64" target ${variant})
  foreach(level O0 O3)
    add_custom_command(OUTPUT ${variant}-${level}.co DEPENDS "${generated}" program.h VERBATIM COMMAND
      "${CMAKE_CXX_COMPILER}" -x hip -std=c++20 -${level} ${exact_arithmetic} --offload-arch=${target} -w -nogpuinc
      -nogpulib --cuda-device-only --no-gpu-bundle-output "-I${CMAKE_CURRENT_SOURCE_DIR}" "${generated}"
      -o ${variant}-${level}.co)
    list(APPEND code_objects ${variant}-${level}.co)
  endforeach()
endforeach()
set_source_files_properties("${generated}" PROPERTIES COMPILE_OPTIONS -w)

add_library(bare_engine SHARED bare_engine.cpp "${PROJECT_SOURCE_DIR}/src/library/elf.cpp")
target_link_libraries(bare_engine PRIVATE coxa_headers coxa_jit)
target_link_options(bare_engine PRIVATE LINKER:--exclude-libs,ALL "LINKER:-rpath,${COXA_PREFIX}/lib")

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "opcodes_test|bare_engine")
coxa_add_program(isa_test SOURCES ${sources} barrier_test.hip true16_test.hip "${generated}" ${code_objects}
  TARGETS gfx1100 gfx1201)
target_include_directories(isa_test PRIVATE .)
target_compile_options(isa_test PRIVATE ${exact_arithmetic} "SHELL:-Xarch_host -frounding-math")
target_compile_definitions(isa_test PRIVATE CLANG="${CMAKE_CXX_COMPILER}")
target_link_libraries(isa_test PRIVATE bare_engine coxa_base)
set_property(TARGET isa_test APPEND PROPERTY INSTALL_RPATH "$ORIGIN")
coxa_precompile(isa_test HEADERS catch2/catch_test_macros.hpp cmath)
coxa_register_tests(isa_test)

find_package(LLVM REQUIRED CONFIG)
add_executable(opcodes_test opcodes_test.cpp)
target_include_directories(opcodes_test SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_compile_definitions(opcodes_test PRIVATE MANUAL="${PROJECT_SOURCE_DIR}/docs/instruction-set.md")
target_link_libraries(opcodes_test PRIVATE coxa_interpreter LLVM)
coxa_register_tests(opcodes_test)
