coxa_add_program(graph_test SOURCES capture_test.hip recapture_test.hip conditional_test.hip launch_test.hip model_test.hip nodes_test.hip
  memory_test.hip null_stream_test.hip setters_test.hip TARGETS gfx942 gfx1100)
coxa_register_tests(graph_test PROPERTIES ENVIRONMENT "COXA_GPU=gfx942,gfx942")

add_custom_command(OUTPUT stream_calls.inc VERBATIM
  COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/list_stream_calls.py" stream_calls.inc
  DEPENDS list_stream_calls.py "${PROJECT_SOURCE_DIR}/src/api/functions.tsv" amdhip64)
target_sources(graph_test PRIVATE stream_calls.inc)
target_include_directories(graph_test PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

add_executable(schedule_test schedule_test.cpp "${PROJECT_SOURCE_DIR}/src/graph/schedule.cpp")
target_link_libraries(schedule_test PRIVATE coxa_base coxa_headers)
coxa_register_tests(schedule_test)
