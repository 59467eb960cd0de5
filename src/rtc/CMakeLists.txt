find_package(amd_comgr REQUIRED)
find_path(COXA_LIBELF_HEADERS gelf.h REQUIRED)
find_library(COXA_LIBELF elf REQUIRED)

# comgr holds clang but none of its headers, so the ones that kernels need are built in beside HIP's.
execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-resource-dir
  OUTPUT_VARIABLE resource_dir OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
set(patterns __clang_hip_*.h __stddef_*.h __stdarg_*.h float.h limits.h stdarg.h stdbool.h stddef.h stdint.h)
list(TRANSFORM patterns PREPEND "${resource_dir}/include/")
file(GLOB clang_headers ${patterns})
set(hip_headers ${COXA_PUBLISHED_HEADERS})

add_custom_command(OUTPUT header_bundle.s VERBATIM
  COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/bundle_headers.py" header_bundle.s
    --root "${COXA_PREFIX}" --root "${resource_dir}/include" ${hip_headers} ${clang_headers}
  DEPENDS bundle_headers.py ${hip_headers} ${clang_headers})
add_custom_command(OUTPUT header_bundle.o VERBATIM
  COMMAND "${CMAKE_C_COMPILER}" -c header_bundle.s -o header_bundle.o DEPENDS header_bundle.s)

# comgr is opened at run time, so only its header is used here.
add_library(coxa_comgr STATIC comgr_library.cpp)
target_include_directories(coxa_comgr SYSTEM PUBLIC "$<TARGET_PROPERTY:amd_comgr,INTERFACE_INCLUDE_DIRECTORIES>")
target_link_libraries(coxa_comgr PUBLIC coxa_base coxa_headers ${CMAKE_DL_LIBS})

add_executable(hiprtc-compile run_comgr/main.cpp)
target_link_libraries(hiprtc-compile PRIVATE coxa_comgr)
coxa_ship(hiprtc-compile)
set_target_properties(hiprtc-compile PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${COXA_PREFIX}/libexec")

add_library(coxa_object_file STATIC object_file.cpp)
target_include_directories(coxa_object_file SYSTEM PUBLIC "${COXA_LIBELF_HEADERS}")
target_link_libraries(coxa_object_file PUBLIC coxa_base "${COXA_LIBELF}")

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/(comgr_library|object_file)\\.cpp$")
add_library(hiprtc SHARED ${sources} header_bundle.o)
target_link_libraries(hiprtc PUBLIC coxa_headers PRIVATE coxa_comgr coxa_images coxa_object_file)
add_dependencies(hiprtc hiprtc-compile prefix_headers)
target_link_options(hiprtc PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map" LINKER:-z,defs)
set_target_properties(hiprtc PROPERTIES SOVERSION ${COXA_HIP_VERSION_MAJOR} LINK_DEPENDS
  "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
coxa_precompile(hiprtc HEADERS filesystem)
coxa_ship(hiprtc ALIASES libhiprtc.so.6)
