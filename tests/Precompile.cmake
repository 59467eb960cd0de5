# A test's source takes several times longer to parse Catch2, the standard library and HIP's headers than to compile,
# and a .hip source does so for the host and again for each GPU. CMake knows one precompiled header for each target,
# so these are made here: one for C++, and one for each pass over HIP. All the test programs share them.
set(precompiled_gpus gfx90a gfx942 gfx1100 gfx1201)
set(precompiled_folder "${CMAKE_CURRENT_BINARY_DIR}/precompiled")
file(MAKE_DIRECTORY "${precompiled_folder}")

# Clang refuses a precompiled header unless it was made with the options that the source gets. Its driver ignores
# -MD in a pass for a GPU, so the compiler proper is asked for the list of headers.
function(add_precompiled_header pass)
  string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
  separate_arguments(options NATIVE_COMMAND "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${build_type}}")
  get_directory_property(folder_options COMPILE_OPTIONS)
  set(source "${CMAKE_CURRENT_SOURCE_DIR}/support/precompiled.h")
  set(output "${precompiled_folder}/${pass}.pch")
  add_custom_command(OUTPUT "${output}" DEPENDS "${source}" DEPFILE "${output}.d" VERBATIM
    COMMAND "${CMAKE_CXX_COMPILER}" ${options} -std=c++${CMAKE_CXX_STANDARD} -fPIE -fvisibility=hidden
      -fvisibility-inlines-hidden ${folder_options} ${test_options} ${ARGN} -Wno-pragma-once-outside-header
      "-isystem$<JOIN:$<TARGET_PROPERTY:Catch2::Catch2,INTERFACE_INCLUDE_DIRECTORIES>,;-isystem>"
      -Wp,-dependency-file,precompiled/${pass}.pch.d,-MT,precompiled/${pass}.pch,-sys-header-deps
      -fpch-instantiate-templates -S -Xclang -emit-pch "${source}" -o "${output}"
    COMMAND_EXPAND_LISTS)
  add_custom_target(precompiled_${pass} DEPENDS "${output}")
  if(NOT pass STREQUAL cxx)
    add_dependencies(precompiled_${pass} product)
  endif()
endfunction()

add_precompiled_header(cxx -x c++)
add_precompiled_header(host ${COXA_HIP_FLAGS} -D__HIP_PLATFORM_AMD__ --offload-host-only --offload-arch=gfx942)
foreach(gpu IN LISTS precompiled_gpus)
  add_precompiled_header(${gpu} ${COXA_HIP_FLAGS} -D__HIP_PLATFORM_AMD__ --offload-device-only --offload-arch=${gpu})
endforeach()

# Has a program's sources use them, unless it has -f or -m options of its own.
function(use_precompiled_headers program)
  get_target_property(options ${program} COMPILE_OPTIONS)
  if(CMAKE_DISABLE_PRECOMPILE_HEADERS OR options MATCHES "(^|;)-[fm]")
    return()
  endif()
  get_target_property(sources ${program} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.(cpp|hip)$")
  foreach(source IN LISTS sources)
    get_source_file_property(options "${source}" COMPILE_OPTIONS)
    set(passes cxx)
    if(source MATCHES "\\.hip$")
      set(passes host)
      foreach(gpu IN LISTS precompiled_gpus)
        if(--offload-arch=${gpu} IN_LIST options)
          list(APPEND passes ${gpu})
        endif()
      endforeach()
    endif()
    foreach(pass IN LISTS passes)
      set(header "${precompiled_folder}/${pass}.pch")
      if(NOT pass STREQUAL cxx)
        set_property(SOURCE "${source}" APPEND PROPERTY COMPILE_OPTIONS -Xarch_${pass})
      endif()
      # -Xarch_ passes on a single word.
      set_property(SOURCE "${source}" APPEND PROPERTY COMPILE_OPTIONS "-Wp,-include-pch,${header}")
      set_property(SOURCE "${source}" APPEND PROPERTY OBJECT_DEPENDS "${header}")
      add_dependencies(${program} precompiled_${pass})
    endforeach()
  endforeach()
endfunction()
