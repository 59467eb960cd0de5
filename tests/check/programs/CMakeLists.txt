coxa_add_program(planted_${level} SOURCES main.cpp bounds.hip lifetimes.hip races.hip lock_free.hip TARGETS gfx942 gfx1100)
target_compile_options(planted_${level} PRIVATE -g -${level})
