coxa_add_program(graph_test SOURCES capture_test.hip conditional_test.hip launch_test.hip model_test.hip nodes_test.hip
  setters_test.hip)
coxa_register_tests(graph_test PROPERTIES ENVIRONMENT "COXA_GPU=gfx942,gfx942")
