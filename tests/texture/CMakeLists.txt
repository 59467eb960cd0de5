file(GLOB sources CONFIGURE_DEPENDS *.hip *.cpp)
coxa_add_program(texture_test SOURCES ${sources} TARGETS gfx1100 gfx90a gfx1201 gfx942)
target_link_libraries(texture_test PRIVATE hiprtc)
coxa_register_tests(texture_test PROPERTIES ENVIRONMENT "COXA_GPU=gfx1100,gfx90a,gfx1201,gfx942")
