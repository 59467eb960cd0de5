file(GLOB sources CONFIGURE_DEPENDS *.hip)
coxa_add_program(device_tests SOURCES ${sources} TARGETS gfx942 gfx90a gfx1100 gfx1201)
coxa_register_tests(device_tests PROPERTIES ENVIRONMENT "COXA_GPU=gfx942,gfx90a,gfx1100,gfx1201")

# Each of AMD's private names can be included.
file(GLOB private_names CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/include/hip/amd_detail/*")
list(TRANSFORM private_names PREPEND -include)

add_test(NAME "device_headers: gfx950 converts OCP formats by instruction" COMMAND "${CMAKE_CXX_COMPILER}"
  ${COXA_HIP_FLAGS} --offload-arch=gfx950 --offload-device-only -O2 -S -o - -Wall -Wextra -Werror ${private_names}
  "${CMAKE_CURRENT_SOURCE_DIR}/compile_only.h")
set_tests_properties("device_headers: gfx950 converts OCP formats by instruction" PROPERTIES PASS_REGULAR_EXPRESSION
  "v_cvt_scalef32_pk_fp8_f32.*v_cvt_scalef32_2xpk16_fp6_f32.*v_cvt_scalef32_sr_pk_fp4_bf16")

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
      -fsyntax-only -Wall -Wextra -Werror "-I${PROJECT_SOURCE_DIR}/include" ${private_names}
      "${CMAKE_CURRENT_SOURCE_DIR}/host_only.h")
  endforeach()
endforeach()
