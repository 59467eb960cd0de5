find_package(LLVM REQUIRED CONFIG)

# The opcodes' names come from LLVM at build time, so that running a kernel never loads it.
add_executable(coxa_list_opcodes generator/list_opcodes.cpp)
target_include_directories(coxa_list_opcodes PRIVATE "${PROJECT_SOURCE_DIR}/src")
target_include_directories(coxa_list_opcodes SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(coxa_list_opcodes PRIVATE LLVM)
add_custom_command(OUTPUT opcodes.inc COMMAND coxa_list_opcodes opcodes.inc DEPENDS coxa_list_opcodes VERBATIM)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
file(GLOB definitions CONFIGURE_DEPENDS definitions/*.cpp)
add_library(coxa_isa STATIC ${sources} ${definitions} "${CMAKE_CURRENT_BINARY_DIR}/opcodes.inc")
target_include_directories(coxa_isa PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_include_directories(coxa_isa SYSTEM PUBLIC
  "$<TARGET_PROPERTY:hsa-runtime64::hsa-runtime64,INTERFACE_INCLUDE_DIRECTORIES>")
target_link_libraries(coxa_isa PUBLIC coxa_base)
# A definition runs once for each instruction that is translated, so its size matters more than its speed.
set_source_files_properties(${definitions} context.cpp PROPERTIES COMPILE_OPTIONS -Oz)
coxa_precompile(coxa_isa)
