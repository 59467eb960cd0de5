file(GLOB sources CONFIGURE_DEPENDS *.hip)
coxa_add_program(device_tests SOURCES ${sources} TARGETS gfx942 gfx90a gfx1100)
target_compile_options(device_tests PRIVATE -UNDEBUG)
coxa_register_tests(device_tests PROPERTIES ENVIRONMENT "COXA_GPU=gfx942,gfx90a,gfx1100")

# The headers' host-only parts, for compilers that know nothing of HIP.
find_program(COXA_GCC gcc)
set(compilers "${CMAKE_C_COMPILER}")
if(COXA_GCC)
  list(APPEND compilers "${COXA_GCC}")
endif()
foreach(compiler IN LISTS compilers)
  cmake_path(GET compiler FILENAME name)
  foreach(language c c++)
    add_test(NAME "device_headers: ${name} compiles them as ${language}" COMMAND "${compiler}" -x ${language}
      -fsyntax-only -Wall -Wextra -Werror "-I${PROJECT_SOURCE_DIR}/include" "${CMAKE_CURRENT_SOURCE_DIR}/host_only.h")
  endforeach()
endforeach()
