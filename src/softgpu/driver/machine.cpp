#include "softgpu/driver/machine.h"

#include "base/settings.h"
#include "base/text.h"
#include "softgpu/driver/dice.h"

namespace coxa::softgpu {
namespace {

// Each trait draws once, whatever the others are, so that fixing one leaves the seed's other choices as they were.
Machine draw(uint64_t seed) {
  Dice dice(seed);
  return {.hive = dice.one_in(2),
          .atomics = !dice.one_in(4),
          .peers = dice.one_in(2),
          .ipc = dice.one_in(2),
          .apu = dice.one_in(4)};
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
          .large_bar = !seed || apu};
}

std::string Machine::describe() const {
  const auto no = [](bool present) { return present ? "" : "no-"; };
  return format("{}hive,{}atomics,{}peers,{}ipc,{}apu", no(hive), no(atomics), no(peers), no(ipc), no(apu));
}

}  // namespace coxa::softgpu
