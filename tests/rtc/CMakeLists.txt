find_package(amd_comgr REQUIRED)
set(definitions "PREFIX=\"${COXA_PREFIX}\"")
set(gpus "COXA_GPU=gfx942,gfx1100")

# A comgr 3, under its own name and under one that HIPRTC does not look for.
foreach(version 3 99)
  add_library(stand_in_comgr_${version} SHARED stand_in_comgr.cpp)
  set_target_properties(stand_in_comgr_${version} PROPERTIES
    OUTPUT_NAME amd_comgr SOVERSION ${version} LIBRARY_OUTPUT_DIRECTORY comgr-${version} CXX_VISIBILITY_PRESET default)
  target_include_directories(stand_in_comgr_${version} SYSTEM PRIVATE
    "$<TARGET_PROPERTY:amd_comgr,INTERFACE_INCLUDE_DIRECTORIES>")
  target_compile_definitions(stand_in_comgr_${version} PRIVATE ${definitions})
endforeach()

add_library(rtc_cases OBJECT rtc_test.cpp)
target_link_libraries(rtc_cases PRIVATE coxa_headers Catch2::Catch2)
target_include_directories(rtc_cases PRIVATE "${PROJECT_SOURCE_DIR}/tests")
target_compile_definitions(rtc_cases PRIVATE ${definitions})
target_compile_options(rtc_cases PRIVATE -O0)

# The same cases on each route. The second and third link the stand-in ahead of libhiprtc; the third has it claim to be
# too old, which leaves clang.
foreach(name rtc_tests rtc_comgr3_tests rtc_clang_tests)
  coxa_add_program(${name} SOURCES $<TARGET_OBJECTS:rtc_cases>)
  if(NOT name STREQUAL rtc_tests)
    target_link_libraries(${name} PRIVATE stand_in_comgr_3)
    target_link_options(${name} PRIVATE "LINKER:--no-as-needed,-rpath,$<TARGET_FILE_DIR:stand_in_comgr_3>")
  endif()
  target_link_libraries(${name} PRIVATE hiprtc)
endforeach()
coxa_register_tests(rtc_tests PROPERTIES ENVIRONMENT "${gpus}")
coxa_register_tests(rtc_comgr3_tests PROPERTIES ENVIRONMENT "${gpus}")
coxa_register_tests(rtc_clang_tests
  PROPERTIES ENVIRONMENT "${gpus}" ENVIRONMENT_MODIFICATION STAND_IN_COMGR_VERSION=set:1.8)

add_executable(rtc_client client.cpp)
target_link_libraries(rtc_client PRIVATE coxa_headers ${CMAKE_DL_LIBS})

coxa_add_program(rtc_toolchain_tests SOURCES toolchain_test.cpp)
target_link_libraries(rtc_toolchain_tests PRIVATE hiprtc)
target_compile_definitions(rtc_toolchain_tests PRIVATE ${definitions} "CLIENT=\"$<TARGET_FILE:rtc_client>\""
  "STAND_IN=\"$<TARGET_FILE:stand_in_comgr_3>\"" "RENAMED_STAND_IN=\"$<TARGET_FILE:stand_in_comgr_99>\"")
add_dependencies(rtc_toolchain_tests rtc_client stand_in_comgr_3 stand_in_comgr_99)
coxa_register_tests(rtc_toolchain_tests PROPERTIES ENVIRONMENT "${gpus}")
