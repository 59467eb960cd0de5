# Each folder is one benchmark, which measures us against a peer in the same run.
file(GLOB benchmarks CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(benchmark IN LISTS benchmarks)
  cmake_path(GET benchmark PARENT_PATH folder)
  add_subdirectory("${folder}")
endforeach()
