coxa_add_program(bench_graph SOURCES main.hip)
target_include_directories(bench_graph PRIVATE "${PROJECT_SOURCE_DIR}/examples")
