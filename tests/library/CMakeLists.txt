find_package(ZLIB REQUIRED)

# Builds kernels.hip into NAME.co with the given flags.
set(images "")
function(add_image name)
  add_custom_command(OUTPUT ${name}.co DEPENDS kernels.hip VERBATIM COMMAND "${CMAKE_CXX_COMPILER}" -x hip -O2 -c
    --cuda-device-only -nogpuinc -nogpulib ${ARGN} "${CMAKE_CURRENT_SOURCE_DIR}/kernels.hip" -o ${name}.co)
  set(images ${images} ${name}.co PARENT_SCOPE)
endfunction()

add_image(v4 --offload-arch=gfx942 --no-gpu-bundle-output -mcode-object-version=4)
add_image(v5 --offload-arch=gfx942 --no-gpu-bundle-output -mcode-object-version=5)
add_image(v6 --offload-arch=gfx942 --no-gpu-bundle-output -mcode-object-version=6 -w)
add_image(bitcode --offload-arch=gfx942 --no-gpu-bundle-output -emit-llvm)
add_image(bundle --offload-arch=gfx942,gfx1100)
add_image(compressed --offload-arch=gfx942,gfx1100 --offload-compress)
add_image(features --offload-arch=gfx90a:sramecc+:xnack+,gfx90a:sramecc+:xnack-,gfx90a:sramecc-:xnack-)
add_image(generic --offload-arch=gfx11-generic -mcode-object-version=6 -w)
add_image(generic_and_exact --offload-arch=gfx11-generic,gfx1100 -mcode-object-version=6 -w)
file(TOUCH "${CMAKE_CURRENT_BINARY_DIR}/empty.co")

coxa_add_program(library_plugin SHARED SOURCES plugin.hip)
coxa_add_program(library_foreign SHARED SOURCES foreign.hip TARGETS gfx906)
target_include_directories(library_foreign PRIVATE ..)

coxa_add_program(library_test SOURCES image_test.cpp library_test.cpp linked_test.hip occupancy_test.cpp variables_test.hip ${images} TARGETS gfx942 gfx1100)
target_link_libraries(library_test PRIVATE coxa_images library_foreign ZLIB::ZLIB ${CMAKE_DL_LIBS})
set_property(TARGET library_test APPEND PROPERTY INSTALL_RPATH "$ORIGIN")
add_dependencies(library_test library_plugin)
coxa_register_tests(library_test PROPERTIES ENVIRONMENT "COXA_GPU=gfx942,gfx1100,gfx90a")
