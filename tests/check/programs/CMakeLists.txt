coxa_add_program(planted_${level} SOURCES main.cpp bounds.hip lifetimes.hip races.hip lock_free.hip unset.hip
  TARGETS gfx942 gfx1100)
coxa_add_program(warned_${level} SOURCES main.cpp warnings.hip TARGETS gfx90a gfx942 gfx1100 gfx1201)
foreach(program planted warned)
  target_compile_options(${program}_${level} PRIVATE -g -${level})
endforeach()
