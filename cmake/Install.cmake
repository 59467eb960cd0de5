# Installing copies the prefix, readable by all. The component `runtime` is the part that runs what is already built.
set(programs REGEX "/(bin|libexec)/[^./][^/]*$" PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE
  WORLD_READ WORLD_EXECUTE)
install(DIRECTORY "${COXA_PREFIX}/" DESTINATION . ${programs})

set(for_building amdgcn include libexec/coxa llvm "bin/(hip|amdclang)[^/]*" "lib/(cmake|llvm|pkgconfig|libamd_comgr[^/]*)"
  share/doc/coxa/compiler)
list(JOIN for_building "|" for_building)
install(DIRECTORY "${COXA_PREFIX}/" DESTINATION . COMPONENT runtime EXCLUDE_FROM_ALL ${programs}
  REGEX "/prefix/(${for_building})$" EXCLUDE)

# The targets `package` and `package-runtime` make an archive of each.
if(PROJECT_IS_TOP_LEVEL)
  set(release "${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME "coxa-${release}")
  set(CPACK_SOURCE_GENERATOR "")
  set(CPACK_THREADS 0)
  set(CPACK_VERBATIM_VARIABLES ON)
  include(CPack)

  configure_file("${CMAKE_CURRENT_LIST_DIR}/package/CPackRuntimeConfig.cmake.in" CPackRuntimeConfig.cmake @ONLY)
  add_custom_target(package-runtime COMMAND "${CMAKE_CPACK_COMMAND}" --config CPackRuntimeConfig.cmake VERBATIM)
  add_dependencies(package-runtime product)
endif()
