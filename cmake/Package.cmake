# What makes the prefix look like ROCm to other builds: version files, the compiler's names, CMake and pkg-config
# packages, and the targets for a project that takes Coxa through FetchContent.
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

configure_file("${templates}/FindHIP.cmake" "${COXA_PREFIX}/lib/cmake/hip/FindHIP.cmake" COPYONLY)

# The package of one library, with its imported target.
function(coxa_library_package package target version)
  set(folder "${COXA_PREFIX}/lib/cmake/${package}")
  configure_file("${templates}/library-config.cmake.in" "${folder}/${package}-config.cmake" @ONLY)
  write_basic_package_version_file("${folder}/${package}-config-version.cmake"
    VERSION ${version} COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
endfunction()
coxa_library_package(rocm-core rocm-core ${hip_version})
if(COXA_BUNDLE)
  find_package(amd_comgr REQUIRED)
  coxa_library_package(amd_comgr amd_comgr ${amd_comgr_VERSION})
  coxa_library_package(hsa-runtime64 hsa-runtime64::hsa-runtime64 ${hsa-runtime64_VERSION})
endif()

function(coxa_pkg_config package library)
  configure_file("${templates}/library.pc.in" "${COXA_PREFIX}/lib/pkgconfig/${package}.pc" @ONLY)
endfunction()
coxa_pkg_config(hip amdhip64)
coxa_pkg_config(hiprtc hiprtc)

coxa_link(lib/llvm ../llvm)
foreach(name clang clang++ amdclang amdclang++)
  coxa_link(llvm/bin/${name} ../../bin/hipcc)
endforeach()
coxa_link(llvm/bin/amdgpu-arch ../../bin/rocm_agent_enumerator)
coxa_link(llvm/bin/offload-arch ../../bin/rocm_agent_enumerator)
coxa_link(bin/amdclang hipcc)
coxa_link(bin/amdclang++ hipcc)

if(NOT PROJECT_IS_TOP_LEVEL)
  # The enclosing project gets the targets that an installed prefix would give it, built on demand.
  file(MAKE_DIRECTORY "${COXA_PREFIX}/include")
  foreach(package hip hiprtc)
    set(${package}_DIR "${COXA_PREFIX}/lib/cmake/${package}" CACHE PATH "Coxa's package ${package}" FORCE)
    find_package(${package} CONFIG REQUIRED GLOBAL)
  endforeach()
  add_dependencies(hip::amdhip64 product)
  add_dependencies(hiprtc::hiprtc product)
endif()
