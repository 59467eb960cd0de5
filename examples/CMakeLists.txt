# Each example checks its own result, so each is a test too.
coxa_add_program(demo SOURCES demo.cpp)
target_link_libraries(demo PRIVATE hiprtc)
add_test(NAME "example: demo" COMMAND demo)

coxa_add_program(solver SOURCES solver.hip)
add_test(NAME "example: solver" COMMAND solver)
