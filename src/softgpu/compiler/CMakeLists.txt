file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(coxa_compiler STATIC ${sources})
target_link_libraries(coxa_compiler PUBLIC coxa_isa)
coxa_precompile(coxa_compiler)
