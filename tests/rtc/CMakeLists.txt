coxa_add_program(rtc_tests SOURCES rtc_test.cpp)
target_link_libraries(rtc_tests PRIVATE hiprtc)
target_compile_definitions(rtc_tests PRIVATE "HIPCC=\"${COXA_PREFIX}/bin/hipcc\"")
coxa_register_tests(rtc_tests PROPERTIES ENVIRONMENT "COXA_GPU=gfx942,gfx1100")
