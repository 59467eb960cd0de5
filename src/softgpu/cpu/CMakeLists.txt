file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(coxa_cpu STATIC ${sources})
target_link_libraries(coxa_cpu PUBLIC coxa_isa)

# For code that loops over lanes. missing_host_feature() checks for these extensions. The hardware rounds each product
# and sum by itself, so the compiler must not fuse them.
set(COXA_LANE_OPTIONS -march=x86-64-v3 -ffp-contract=off -fno-math-errno -Wno-pass-failed CACHE INTERNAL "")

set_source_files_properties(access.cpp atomics.cpp image.cpp image_unit.cpp matrix_tiles.cpp matrix_unit.cpp
  routines.cpp sampler.cpp texels.cpp PROPERTIES COMPILE_OPTIONS "${COXA_LANE_OPTIONS}")
coxa_precompile(coxa_cpu LIKE coxa_isa)
