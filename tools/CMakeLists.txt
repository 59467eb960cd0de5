add_library(coxa_tools STATIC common/agents.cpp common/prefix.cpp hipcc/command.cpp hipcc/words.cpp)
target_include_directories(coxa_tools PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(coxa_tools PUBLIC coxa_base coxa_headers)

foreach(tool hipcc hipconfig rocm_agent_enumerator)
  add_executable(${tool} ${tool}/main.cpp)
  target_link_libraries(${tool} PRIVATE coxa_tools)
  coxa_ship(${tool})
endforeach()

# It opens ROCR as the runtime does.
add_executable(rocminfo rocminfo/main.cpp)
target_include_directories(rocminfo SYSTEM PRIVATE
  "$<TARGET_PROPERTY:hsa-runtime64::hsa-runtime64,INTERFACE_INCLUDE_DIRECTORIES>")
target_link_libraries(rocminfo PRIVATE amdhip64 coxa_tools ${CMAKE_DL_LIBS})
coxa_ship(rocminfo)

find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

# The loader gives an audit library a second copy of all that it links, so this one links only the C library.
add_library(coxa-redirect MODULE redirect/redirect.cpp redirect/exports.cpp redirect/static_tls.cpp)
target_include_directories(coxa-redirect PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_options(coxa-redirect PRIVATE -nostdlib++ LINKER:--as-needed,-z,defs)
target_compile_options(coxa-redirect PRIVATE -fno-exceptions)
target_link_libraries(coxa-redirect PRIVATE ${CMAKE_DL_LIBS})
coxa_ship(coxa-redirect)

file(GLOB sources CONFIGURE_DEPENDS coxa/*.cpp coxa/check/*.cpp)
# CLI11's and JSON's templates are slow to optimise, so that is kept for what runs at each traced call or on long names.
# Those files come first, since the linker keeps the first copy of each function of the C++ library.
set(optimised coxa/timeline.cpp coxa/follow.cpp coxa/names.cpp)
add_executable(coxa ${optimised} ${sources})
target_compile_definitions(coxa PRIVATE "COXA_VERSION=\"${PROJECT_VERSION}\"")
target_compile_options(coxa PRIVATE -O0)
set_source_files_properties(${optimised} PROPERTIES COMPILE_OPTIONS -O2)
target_link_libraries(coxa PRIVATE amdhip64 coxa_images coxa_object_file coxa_ptx coxa_tools CLI11::CLI11
  nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
add_dependencies(coxa coxa-redirect)
coxa_precompile(coxa HEADERS filesystem nlohmann/json.hpp)
coxa_ship(coxa)

# Each shell's completion goes where that shell looks for it in a prefix.
set(shells bash zsh fish)
set(scripts bash-completion/completions/coxa zsh/site-functions/_coxa fish/vendor_completions.d/coxa.fish)
foreach(shell script IN ZIP_LISTS shells scripts)
  cmake_path(GET script PARENT_PATH folder)
  add_custom_command(TARGET coxa POST_BUILD VERBATIM BYPRODUCTS "${COXA_PREFIX}/share/${script}"
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${COXA_PREFIX}/share/${folder}"
    COMMAND coxa completion ${shell} > "${COXA_PREFIX}/share/${script}")
endforeach()
