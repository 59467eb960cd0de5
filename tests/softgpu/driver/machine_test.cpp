// What the driver refuses, as AMD's does, on machines that differ.
#include <catch2/catch_test_macros.hpp>
#include <cstdlib>

#include "softgpu/driver/client.h"

namespace coxa::tests {

TEST_CASE("a queue is refused if its save area is too short for the GPU's registers") {
  setenv("COXA_MACHINE", "gfx1151", 1);
  const Machine machine;
  REQUIRE(machine.gpus.size() == 2);
  const std::string said = capture_stderr([&] { CHECK_THROWS(Queue(machine.gpus[1])); });
  // Before ROCm 7.2, whose extensions are 1.15, ROCR allows for 256 KiB of this GPU's 384.
  uint16_t extensions = 0;
  must(hsa_system_get_info(HSA_AMD_SYSTEM_INFO_EXT_VERSION_MINOR, &extensions));
  CAPTURE(said);
  CHECK((said.find("needs a save area") != std::string::npos) == (extensions < 15));
  CHECK_NOTHROW(Queue(machine.gpu()));
}

TEST_CASE("a GPU's memory cannot be mapped for one that has no link to it") {
  setenv("COXA_MACHINE", "hive,no-peers", 1);
  const Machine machine("gfx942,gfx942,gfx1100");
  const int* memory = machine.gpu().allocate(2 * kMegabyte);
  CHECK_NOTHROW(machine.gpus[1].allow(memory));
  CHECK_THROWS(machine.gpus[2].allow(memory));
}

}  // namespace coxa::tests
