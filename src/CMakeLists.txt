find_package(nlohmann_json REQUIRED)

add_subdirectory(base)
add_subdirectory(rtc)
add_subdirectory(softgpu)
add_subdirectory(library)
add_subdirectory(stream/kernels)

# libamdhip64. Its entry points, exports and coverage page are generated from api/functions.tsv.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS hsa/*.cpp memory/*.cpp stream/*.cpp graph/*.cpp observe/*.cpp api/*.cpp)
file(GLOB api_inputs CONFIGURE_DEPENDS api/*.cpp "${PROJECT_SOURCE_DIR}/include/hip/*.h"
  "${PROJECT_SOURCE_DIR}/include/hip/api/*.h")
set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
set(api_outputs api/functions.h api/entries.cpp api/exports.map api/api-coverage.md)
list(TRANSFORM api_outputs PREPEND "${generated}/")
add_custom_command(OUTPUT ${api_outputs} DEPENDS api/generate.py api/functions.tsv ${api_inputs} VERBATIM
  COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/api/generate.py" "${PROJECT_SOURCE_DIR}" "${generated}/api")

add_library(amdhip64 SHARED ${sources} ${api_outputs} ${COXA_LOADER_SOURCES})
target_compile_definitions(amdhip64 PRIVATE COXA_BUILDING_RUNTIME)
target_include_directories(amdhip64 PRIVATE "${generated}")
# ROCR's headers, but not its library, which is chosen at run time.
target_include_directories(amdhip64 SYSTEM PRIVATE
  "$<TARGET_PROPERTY:hsa-runtime64::hsa-runtime64,INTERFACE_INCLUDE_DIRECTORIES>")
target_link_libraries(amdhip64 PUBLIC coxa_headers PRIVATE coxa_images coxa_kernels nlohmann_json::nlohmann_json
  ${CMAKE_DL_LIBS})
# Programs for HIP 5 and 6 look HIPRTC up on its handle, where dlsym also searches what it needs.
target_link_libraries(amdhip64 PRIVATE hiprtc)
# Its threads and ROCR's outlive any dlclose, so it is never unloaded.
target_link_options(amdhip64 PRIVATE "LINKER:--version-script=${generated}/api/exports.map,-z,nodelete,-z,defs")
set_target_properties(amdhip64 PROPERTIES SOVERSION ${COXA_HIP_VERSION_MAJOR} LINK_DEPENDS "${generated}/api/exports.map")
# Most of its sources reach these two headers, which take longer to parse than the source itself.
coxa_precompile(amdhip64 HEADERS condition_variable shared_mutex graph/graph.h stream/stream.h)
coxa_ship(amdhip64 ALIASES libamdhip64.so.6 libamdhip64.so.5)

add_library(rocm-core SHARED rocm_core/version.cpp)
target_link_libraries(rocm-core PRIVATE coxa_headers)
set_target_properties(rocm-core PROPERTIES SOVERSION 1)
coxa_ship(rocm-core)

add_custom_target(coverage_page DEPENDS amdhip64 VERBATIM
  COMMAND "${CMAKE_COMMAND}" -E copy "${generated}/api/api-coverage.md" "${PROJECT_SOURCE_DIR}/docs")
