# What the prefix holds of other projects: ROCR, comgr, the compiler and their libraries. From the pinned environment
# they are copied in, and the prefix stands alone. An installed ROCm and LLVM are only linked to.
cmake_path(GET COXA_DEPS_LIBDIR PARENT_PATH environment)
set(pinned OFF)
if(EXISTS "${environment}/share/licenses/.complete")
  set(pinned ON)
endif()
option(COXA_BUNDLE "Copy ROCR, comgr and the compiler from the environment of scripts/deps into the prefix" ${pinned})

set(llvm_tools clang-cpp clang-offload-bundler clang-scan-deps ld.lld llc opt llvm-ar llvm-as llvm-dis llvm-link llvm-mc
  llvm-nm llvm-objcopy llvm-objdump llvm-ranlib llvm-readelf llvm-readobj llvm-strip)
set(run_by_clang lld clang-linker-wrapper llvm-offload-binary llvm-symbolizer)

function(coxa_bundle part)
  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/bundle.py")
  set(stamp "${PROJECT_BINARY_DIR}/bundled-${part}")
  add_custom_command(OUTPUT "${stamp}" DEPENDS "${script}" "${COXA_ROCR_LIBRARY}" COMMENT "Bundling the ${part}" VERBATIM
    COMMAND Python3::Interpreter "${script}" ${part} "${environment}" "${COXA_PREFIX}" ${ARGN}
    COMMAND "${CMAKE_COMMAND}" -E touch "${stamp}")
  add_custom_target(bundled_${part} DEPENDS "${stamp}")
endfunction()

if(COXA_BUNDLE)
  coxa_bundle(runtime)
  coxa_bundle(compiler clang clang++ ${run_by_clang} ${llvm_tools})
  add_dependencies(bundled_compiler bundled_runtime)
  add_dependencies(product bundled_compiler)
  set(cxx_libraries coxa)
  coxa_link(amdgcn/bitcode ../libexec/coxa/lib/amdgcn/bitcode)

  # The environment's clang is configured to give whatever it links a run path into the environment.
  add_library(coxa_shipped INTERFACE)
  add_dependencies(coxa_shipped bundled_runtime)
  target_link_options(coxa_shipped INTERFACE --no-default-config "--sysroot=${environment}/x86_64-conda-linux-gnu/sysroot")
  set(COXA_SHIPPED_RPATH "$ORIGIN/../lib/coxa")
else()
  set(cxx_libraries "${COXA_DEPS_LIBDIR}")
  coxa_link(amdgcn/bitcode "${COXA_DEVICE_LIBS}")
  coxa_link(libexec/coxa/bin "${COXA_CLANG_FOLDER}")
  coxa_link(include/hsa "${environment}/include/hsa")
  coxa_link(include/amd_comgr "${environment}/include/amd_comgr")
  add_library(coxa_shipped INTERFACE)
  set(COXA_SHIPPED_RPATH "${COXA_DEPS_LIBDIR}")
endif()

foreach(name IN LISTS llvm_tools)
  if(EXISTS "${COXA_CLANG_FOLDER}/${name}")
    coxa_link(llvm/bin/${name} ../../libexec/coxa/bin/${name})
  endif()
endforeach()

# ROCR may need a newer C++ library than the machine's, and a process has only one. With these links, whatever finds
# libamdhip64 in the prefix, when linking or when loading, finds that library too, and none of the private ones.
coxa_link(lib/libstdc++.so "${cxx_libraries}/libstdc++.so.6")
coxa_link(lib/libstdc++.so.6 "${cxx_libraries}/libstdc++.so.6")
coxa_link(lib/libgcc_s.so.1 "${cxx_libraries}/libgcc_s.so.1")
