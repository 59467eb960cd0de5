#include "softgpu/device/machine.h"

#include "base/settings.h"
#include "base/text.h"
#include "softgpu/cpu/seeded_random.h"

namespace coxa::softgpu {
namespace {

// Each trait draws once, whatever the others are, so that fixing one leaves the seed's other choices as they were.
Machine draw(uint64_t seed) {
  cpu::SeededRandom random(seed);
  return {.hive = random.one_in(2),
          .atomics = !random.one_in(4),
          .peers = random.one_in(2),
          .ipc = random.one_in(2),
          .apu = random.one_in(4)};
}

}  // namespace

Machine Machine::configured() {
  const MachineChoices& chosen = settings().machine;
  const std::optional<uint64_t> seed = settings().strict_seed;
  const Machine drawn = seed ? draw(*seed) : Machine();
  const bool apu = chosen.apu.value_or(drawn.apu);
  return {.hive = chosen.hive.value_or(drawn.hive),
          .atomics = chosen.atomics.value_or(drawn.atomics || apu),
          .peers = chosen.peers.value_or(drawn.peers),
          .ipc = chosen.ipc.value_or(drawn.ipc),
          .apu = apu,
          .large_bar = apu || chosen.large_bar.value_or(!seed)};
}

std::string Machine::describe() const {
  const auto no = [](bool present) { return present ? "" : "no-"; };
  return format("{}hive,{}atomics,{}peers,{}ipc,{}apu", no(hive), no(atomics), no(peers), no(ipc), no(apu));
}

}  // namespace coxa::softgpu
