# What can be checked without a card. scripts/test-nvidia runs the rest.
function(add_nvidia_test name script)
  add_test(NAME "nvidia: ${name}" COMMAND "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/${script}")
  set_tests_properties("nvidia: ${name}" PROPERTIES SKIP_RETURN_CODE 77 ${ARGN}
    ENVIRONMENT "TEST_BUILD=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/hardware")
endfunction()

add_nvidia_test("the runner" test_runner.py)
add_nvidia_test("without a card" test_without_card.py)
add_nvidia_test("every kernel translates and assembles" test_ptx.py TIMEOUT 1200 PROCESSORS 2)

coxa_add_program(one_kernel SOURCES one_kernel.hip)
add_library(mock_cuda SHARED mock/answers.cpp mock/refusals.cpp)
target_link_libraries(mock_cuda PRIVATE coxa_base)
set_target_properties(mock_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY mock)

add_executable(nvidia_test window_test.cpp transcendentals_test.cpp "${PROJECT_SOURCE_DIR}/src/softgpu/nvidia/window.cpp")
target_link_libraries(nvidia_test PRIVATE coxa_base)
coxa_register_tests(nvidia_test)

add_library(test_batch OBJECT batch.cpp)
target_link_libraries(test_batch PRIVATE Catch2::Catch2 ${CMAKE_DL_LIBS})
target_link_options(test_batch INTERFACE LINKER:--wrap=fork,--wrap=setenv,--wrap=unsetenv)
# The programs of suites.py. Some are defined in folders that come after this one.
function(link_test_batch)
  foreach(program api_test device_tests graph_test hsa_test isa_test library_test memory_test stream_test)
    if(TARGET ${program})
      target_link_libraries(${program} PRIVATE test_batch)
    endif()
  endforeach()
endfunction()
cmake_language(DEFER DIRECTORY "${PROJECT_SOURCE_DIR}/tests" CALL link_test_batch)

add_executable(known_ends known_ends.cpp)
target_include_directories(known_ends PRIVATE "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(known_ends PRIVATE test_batch Catch2::Catch2WithMain)
