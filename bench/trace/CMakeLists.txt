coxa_add_program(bench_launches SOURCES launches.hip)
target_include_directories(bench_launches PRIVATE "${PROJECT_SOURCE_DIR}/examples")
