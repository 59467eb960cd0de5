# The product is assembled in a ROCm-shaped prefix inside the build tree. Tests use that prefix as users do, and
# installing copies it.
set(COXA_PREFIX "${PROJECT_BINARY_DIR}/prefix")
file(READ "${PROJECT_SOURCE_DIR}/include/hip/hip_version.h" version_header)
foreach(part MAJOR MINOR PATCH)
  string(REGEX MATCH "HIP_VERSION_${part} ([0-9]+)" line "${version_header}")
  set(COXA_HIP_VERSION_${part} ${CMAKE_MATCH_1})
endforeach()

set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_INSTALL_RPATH "${COXA_PREFIX}/lib" "${COXA_DEPS_LIBDIR}")

add_custom_target(product ALL)

# coxa_link(NAME TARGET): a symbolic link in the prefix. A TARGET outside the prefix is skipped if it is missing.
function(coxa_link name target)
  if(IS_ABSOLUTE "${target}" AND NOT EXISTS "${target}")
    return()
  endif()
  cmake_path(GET name PARENT_PATH folder)
  file(MAKE_DIRECTORY "${COXA_PREFIX}/${folder}")
  file(CREATE_LINK "${target}" "${COXA_PREFIX}/${name}" SYMBOLIC)
endfunction()

# Puts a library or program in the prefix. ALIASES are further file names for it.
function(coxa_ship target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" ALIASES)
  set_target_properties(${target} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY "${COXA_PREFIX}/lib"
    RUNTIME_OUTPUT_DIRECTORY "${COXA_PREFIX}/bin"
    INSTALL_RPATH "$ORIGIN/../lib;${COXA_SHIPPED_RPATH}")
  target_link_libraries(${target} PRIVATE coxa_shipped)
  foreach(alias IN LISTS arg_ALIASES)
    add_custom_command(TARGET ${target} POST_BUILD VERBATIM COMMAND
      "${CMAKE_COMMAND}" -E create_symlink "$<TARGET_FILE_NAME:${target}>" "$<TARGET_FILE_DIR:${target}>/${alias}")
  endforeach()
  add_dependencies(product ${target})
endfunction()
