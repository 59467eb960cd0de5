add_library(coxa_isa INTERFACE)
target_link_libraries(coxa_isa INTERFACE coxa_base)
