find_package(LLVM REQUIRED CONFIG)
coxa_add_program(jit_subject SOURCES subject.hip)
coxa_add_program(jit_leaver SOURCES leaver.hip TARGETS gfx942)

add_test(NAME "jit: tiers and cache" COMMAND "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/test_jit.py")
set_tests_properties("jit: tiers and cache" PROPERTIES ENVIRONMENT
  "TEST_PREFIX=${COXA_PREFIX};TEST_SUBJECT=$<TARGET_FILE:jit_subject>;TEST_LEAVER=$<TARGET_FILE:jit_leaver>;TEST_LLVM=$<TARGET_FILE:LLVM>;TEST_CMAKE=${CMAKE_COMMAND};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/tools")

add_executable(plan_test plan_test.cpp)
target_link_libraries(plan_test PRIVATE coxa_jit assembled_units)
coxa_register_tests(plan_test)

coxa_add_program(shapes_test SOURCES shapes_test.hip TARGETS gfx942 gfx90a gfx1100 gfx1201)
target_link_libraries(shapes_test PRIVATE Catch2::Catch2WithMain)
target_include_directories(shapes_test PRIVATE "${PROJECT_SOURCE_DIR}/tests")
foreach(cpu auto avx2)
  add_test(NAME "jit: shapes of kernel with COXA_CPU=${cpu}" COMMAND shapes_test)
  set_tests_properties("jit: shapes of kernel with COXA_CPU=${cpu}" PROPERTIES ENVIRONMENT
    "COXA_GPU=gfx942,gfx90a,gfx1100,gfx1201;COXA_ENGINE=jit;COXA_CPU=${cpu}")
endforeach()
