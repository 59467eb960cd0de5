find_package(fmt 11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(coxa_base STATIC ${sources})
target_include_directories(coxa_base PUBLIC "${PROJECT_SOURCE_DIR}/src")
# text.cpp compiles fmt's few functions in, so nothing links its library.
get_target_property(fmt_headers fmt::fmt INTERFACE_INCLUDE_DIRECTORIES)
target_include_directories(coxa_base SYSTEM PUBLIC ${fmt_headers})
target_link_libraries(coxa_base PUBLIC Threads::Threads)
