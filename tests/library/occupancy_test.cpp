// Occupancy on GPUs that the software GPU is not.
#include "library/occupancy.h"

#include <catch2/catch_test_macros.hpp>

TEST_CASE("gfx950 gives out shared memory in steps of 1280 bytes") {
  const coxa::Device gfx950 = {.target = "gfx950:sramecc+:xnack-",
                               .major = 9,
                               .minor = 5,
                               .simds_per_unit = 4,
                               .waves_per_unit = 32,
                               .shared_memory_bytes = 160 * 1024};
  const coxa::KernelInfo kernel = {
      .max_threads = 1024, .wave_size = 64, .vector_registers = 16, .scalar_registers = 16};
  // 32 KiB take 26 steps of the 128.
  CHECK(coxa::resident_blocks(gfx950, kernel, 64, 32 * 1024) == 4);
  CHECK(coxa::resident_blocks(gfx950, kernel, 64, 25 * 1280) == 5);
  CHECK(coxa::spare_shared_memory(gfx950, kernel, 5) == 25 * 1280);
}
