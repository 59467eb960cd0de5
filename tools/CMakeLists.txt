cmake_path(GET CMAKE_CXX_COMPILER PARENT_PATH clang_folder)
execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=crtbegin.o
  OUTPUT_VARIABLE gcc_file OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
cmake_path(GET gcc_file PARENT_PATH gcc_folder)
cmake_path(NORMAL_PATH gcc_folder)

add_library(coxa_tools STATIC common/agents.cpp common/prefix.cpp hipcc/command.cpp hipcc/words.cpp)
target_include_directories(coxa_tools PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_definitions(coxa_tools PRIVATE "COXA_CLANG_FOLDER=\"${clang_folder}\"" "COXA_GCC_FOLDER=\"${gcc_folder}\"")
target_link_libraries(coxa_tools PUBLIC coxa_base coxa_headers)

foreach(tool hipcc hipconfig rocm_agent_enumerator)
  add_executable(${tool} ${tool}/main.cpp)
  target_link_libraries(${tool} PRIVATE coxa_tools)
  coxa_ship(${tool})
endforeach()
