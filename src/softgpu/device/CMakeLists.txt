file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(coxa_device STATIC ${sources})
target_link_libraries(coxa_device PUBLIC coxa_cpu)
coxa_precompile(coxa_device LIKE coxa_isa)
