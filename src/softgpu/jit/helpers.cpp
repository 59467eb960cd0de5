// The helpers that do not reach memory.
#include "softgpu/jit/helpers.h"

#include <cstring>

#include "softgpu/cpu/image.h"
#include "softgpu/cpu/lanes.h"
#include "softgpu/cpu/routines.h"

namespace coxa::jit {

using cpu::Wave;
using isa::kMaxLanes;

void read_register(Wave& wave, uint32_t* out, uint64_t number) { std::memcpy(out, wave.vgpr[number], kRowBytes); }

void write_register(Wave& wave, void*, uint64_t number, const uint32_t* row) {
  std::memcpy(wave.vgpr[number], row, kRowBytes);
}

void gather_lanes(Wave& wave, uint32_t* out, const uint32_t* values, const uint32_t* sources) {
  for (uint32_t lane = 0, lanes = wave.lanes; lane < lanes; ++lane) out[lane] = values[sources[lane] & (lanes - 1)];
}

void scatter_lanes(Wave&, uint32_t* out, const uint32_t* values, const uint32_t* targets, uint64_t exec) {
  std::memset(out, 0, kRowBytes);
  cpu::for_each_lane(exec, [&](uint32_t lane) { out[targets[lane] % kMaxLanes] = values[lane]; });
}

void run_routine(Wave& wave, uint32_t* out, uint64_t number, const uint32_t* a, const uint32_t* b, const uint32_t* c) {
  const cpu::HostRoutine& routine = cpu::host_routine(static_cast<isa::Routine>(number));
  routine.half_wave(out, a, b, c);
  const auto upper = [](const uint32_t* row) { return row ? row + cpu::kHalfWave : nullptr; };
  if (wave.lanes == kMaxLanes) routine.half_wave(out + cpu::kHalfWave, upper(a), upper(b), upper(c));
}

uint64_t run_routine_once(Wave&, void*, uint64_t number, uint64_t a, uint64_t b, uint64_t c) {
  return cpu::host_routine(static_cast<isa::Routine>(number)).one(a, b, c);
}

void use_image_unit(Wave& wave, void*, const isa::ImageAccess& image) { access_image(wave, image); }
void fence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
uint64_t read_clock(Wave& wave) { return wave.group->services->clock(); }
void interrupt(Wave& wave, void*, uint64_t payload) { wave.group->services->interrupt(payload); }
uint64_t signal(Wave& wave, void*, uint64_t arrives) { return signal_barrier(wave, arrives != 0); }

uint64_t global_sync(Wave& wave, void*, uint64_t request, uint64_t ticket, uint64_t pc) {
  return ask_global_sync(wave, request, ticket, pc);
}

}  // namespace coxa::jit
