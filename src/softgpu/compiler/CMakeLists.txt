file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(coxa_compiler STATIC ${sources})
target_link_libraries(coxa_compiler PUBLIC coxa_isa)
# Generating code takes far longer over a kernel than these do, so they are quick to build rather than to run.
target_compile_options(coxa_compiler PRIVATE -O1)
coxa_precompile(coxa_compiler)
