coxa_add_program(stream_test SOURCES ordering_test.hip event_test.hip process_test.hip model_test.hip
  scale_test.hip accounts_test.hip fences_test.hip execution_context_test.hip switches_test.hip TARGETS gfx942 gfx1100)
target_link_libraries(stream_test PRIVATE ${CMAKE_DL_LIBS})
coxa_register_tests(stream_test PROPERTIES TIMEOUT 120 ENVIRONMENT "COXA_GPU=gfx942,gfx942")

# It replaces malloc, so it is a program of its own.
coxa_add_program(no_allocation_test SOURCES no_allocation_test.hip)
coxa_register_tests(no_allocation_test)
