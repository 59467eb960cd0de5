find_package(LLVM REQUIRED CONFIG)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(coxa_jit STATIC ${sources})
target_link_libraries(coxa_jit PUBLIC coxa_compiler coxa_interpreter ${CMAKE_DL_LIBS})
set_source_files_properties(helpers.cpp memory_helpers.cpp PROPERTIES COMPILE_OPTIONS "${COXA_LANE_OPTIONS}")

# Only this library links LLVM, and it is loaded when the first kernel is compiled.
file(GLOB backend CONFIGURE_DEPENDS backend/*.cpp)
add_library(coxa-jit MODULE ${backend})
target_include_directories(coxa-jit SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS}
  "$<TARGET_PROPERTY:hsa-runtime64::hsa-runtime64,INTERFACE_INCLUDE_DIRECTORIES>")
target_compile_definitions(coxa-jit PRIVATE COXA_VERSION="${PROJECT_VERSION}")
# Two shared copies of LLVM in one process bind each other's symbols, so this one is static and exports nothing.
llvm_map_components_to_libnames(llvm_libraries bitwriter nativecodegen orcjit passes)
set(exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_link_libraries(coxa-jit PRIVATE coxa_base ${llvm_libraries})
target_link_options(coxa-jit PRIVATE LINKER:-z,defs,--gc-sections "LINKER:--version-script=${exports}")
set_target_properties(coxa-jit PROPERTIES LINK_DEPENDS "${exports}")
coxa_ship(coxa-jit)

# LLVM takes far longer over a kernel than these do, so they are quick to build rather than to run.
set_source_files_properties(bind_helpers.cpp lower.cpp plan.cpp schedule.cpp storage.cpp PROPERTIES COMPILE_OPTIONS -O1)
target_compile_options(coxa-jit PRIVATE -O1)
coxa_precompile(coxa_jit LIKE coxa_isa)
coxa_precompile(coxa-jit HEADERS llvm/IR/IRBuilder.h)
