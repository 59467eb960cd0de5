coxa_add_program(bench_memory SOURCES main.cpp)
target_include_directories(bench_memory PRIVATE "${PROJECT_SOURCE_DIR}/examples")
