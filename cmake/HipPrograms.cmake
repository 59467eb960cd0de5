# Builds this project's own HIP programs (tests, benchmarks, examples) against the prefix in the build tree.
set(COXA_HIP_FLAGS -x hip "-I${PROJECT_SOURCE_DIR}/include" "--rocm-path=${COXA_PREFIX}"
  "--hip-version=${COXA_HIP_VERSION_MAJOR}.${COXA_HIP_VERSION_MINOR}.${COXA_HIP_VERSION_PATCH}"
  "--rocm-device-lib-path=${COXA_DEVICE_LIBS}")
set(COXA_TEST_TARGETS "" CACHE STRING "Further GPUs that those programs get device code for")

# coxa_add_program(NAME [SHARED] SOURCES file... [TARGETS gfx942...]): a program, or with SHARED a library, whose .hip
# sources get device code for each of TARGETS.
function(coxa_add_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg SHARED "" "SOURCES;TARGETS")
  if(NOT arg_TARGETS)
    set(arg_TARGETS gfx942)
  endif()
  list(APPEND arg_TARGETS ${COXA_TEST_TARGETS})
  list(REMOVE_DUPLICATES arg_TARGETS)
  list(TRANSFORM arg_TARGETS PREPEND --offload-arch=)
  if(arg_SHARED)
    add_library(${name} SHARED ${arg_SOURCES})
  else()
    add_executable(${name} ${arg_SOURCES})
  endif()
  list(FILTER arg_SOURCES INCLUDE REGEX "\\.hip$")
  set_source_files_properties(${arg_SOURCES} PROPERTIES LANGUAGE CXX COMPILE_OPTIONS "${COXA_HIP_FLAGS};${arg_TARGETS}")
  target_link_libraries(${name} PRIVATE amdhip64 Threads::Threads)
  add_dependencies(${name} product)
endfunction()
