add_library(coxa_headers INTERFACE)
target_include_directories(coxa_headers INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_definitions(coxa_headers INTERFACE __HIP_PLATFORM_AMD__)

file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.h *.hpp)
set(published ${headers} hip/shield/raise.h hip/shield/lower.h hip/shield/set_aside.h hip/shield/bring_back.h)
list(TRANSFORM published PREPEND "${COXA_PREFIX}/include/")
add_custom_command(OUTPUT ${published} DEPENDS publish.py ${headers} COMMENT "Publishing the headers" VERBATIM
  COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/publish.py" "${COXA_PREFIX}/include"
    --clang "${CMAKE_CXX_COMPILER}" ${COXA_HIP_FLAGS})
add_custom_target(prefix_headers DEPENDS ${published})
add_dependencies(product prefix_headers)
set(COXA_PUBLISHED_HEADERS ${published} PARENT_SCOPE)
