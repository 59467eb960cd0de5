# What makes the prefix look like ROCm to other builds: version files, links to the toolchain, CMake and pkg-config
# packages. Also the two other ways to get it: a CPack archive, and FetchContent.
include(CMakePackageConfigHelpers)
set(templates "${CMAKE_CURRENT_LIST_DIR}/package")
set(hip_version "${COXA_HIP_VERSION_MAJOR}.${COXA_HIP_VERSION_MINOR}.${COXA_HIP_VERSION_PATCH}")

configure_file("${templates}/version.in" "${COXA_PREFIX}/share/hip/version" @ONLY)
configure_file("${templates}/version.in" "${COXA_PREFIX}/bin/.hipVersion" @ONLY)
file(CONFIGURE OUTPUT "${COXA_PREFIX}/.info/version" CONTENT "${hip_version}\n")
configure_file("${PROJECT_SOURCE_DIR}/LICENSE" "${COXA_PREFIX}/share/doc/coxa/LICENSE" COPYONLY)

foreach(package hip hip-lang hiprtc)
  set(folder "${COXA_PREFIX}/lib/cmake/${package}")
  configure_file("${templates}/${package}-config.cmake" "${folder}/${package}-config.cmake" COPYONLY)
  # The runtime also serves programs written for HIP 5 and 6.
  write_basic_package_version_file("${folder}/${package}-config-version.cmake"
    VERSION ${hip_version} COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
endforeach()

function(coxa_pkg_config package library)
  configure_file("${templates}/library.pc.in" "${COXA_PREFIX}/lib/pkgconfig/${package}.pc" @ONLY)
endfunction()
coxa_pkg_config(hip amdhip64)
coxa_pkg_config(hiprtc hiprtc)

# coxa_link(NAME TARGET): a symbolic link in the prefix. A TARGET outside the prefix is skipped if it is missing.
function(coxa_link name target)
  if(IS_ABSOLUTE "${target}" AND NOT EXISTS "${target}")
    return()
  endif()
  cmake_path(GET name PARENT_PATH folder)
  file(MAKE_DIRECTORY "${COXA_PREFIX}/${folder}")
  file(CREATE_LINK "${target}" "${COXA_PREFIX}/${name}" SYMBOLIC)
endfunction()

coxa_link(amdgcn/bitcode "${COXA_DEVICE_LIBS}")
coxa_link(lib/llvm ../llvm)
foreach(name clang clang++ amdclang amdclang++)
  coxa_link(llvm/bin/${name} ../../bin/hipcc)
endforeach()
coxa_link(bin/amdclang hipcc)
coxa_link(bin/amdclang++ hipcc)
cmake_path(GET CMAKE_CXX_COMPILER PARENT_PATH clang_folder)
foreach(name clang-cpp clang-offload-bundler clang-scan-deps ld.lld llc opt llvm-ar llvm-as llvm-dis llvm-link llvm-mc
    llvm-nm llvm-objcopy llvm-objdump llvm-ranlib llvm-readelf llvm-readobj llvm-strip)
  coxa_link(llvm/bin/${name} "${clang_folder}/${name}")
endforeach()

# ROCR may need a newer C++ library than the machine's. With these links, whatever finds libamdhip64 in the prefix, when
# linking or when loading, finds that library too, and none of the environment's others.
foreach(name libstdc++.so libstdc++.so.6 libgcc_s.so.1)
  coxa_link(lib/${name} "${COXA_DEPS_LIBDIR}/${name}")
endforeach()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME "coxa-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
  set(CPACK_SOURCE_GENERATOR "")
  set(CPACK_VERBATIM_VARIABLES ON)
  include(CPack)
else()
  # The enclosing project gets the targets that an installed prefix would give it, built on demand.
  file(MAKE_DIRECTORY "${COXA_PREFIX}/include")
  foreach(package hip hiprtc)
    set(${package}_DIR "${COXA_PREFIX}/lib/cmake/${package}" CACHE PATH "Coxa's package ${package}" FORCE)
    find_package(${package} CONFIG REQUIRED GLOBAL)
  endforeach()
  add_dependencies(hip::amdhip64 product)
  add_dependencies(hiprtc::hiprtc product)
endif()
