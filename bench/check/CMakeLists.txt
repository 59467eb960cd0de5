coxa_add_program(bench_touch SOURCES touch.hip)
target_include_directories(bench_touch PRIVATE "${PROJECT_SOURCE_DIR}/examples")
