#include "softgpu/device/model.h"

#include <sched.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>

#include "base/bits.h"
#include "base/settings.h"

namespace coxa::softgpu {

uint32_t GpuModel::control_stack_bytes() const {
  constexpr uint32_t kHeaderBytes = 48;
  const TargetInfo::ControlStack& stack = info(target).control_stack;
  const uint32_t for_waves = std::min(compute_units * stack.waves_per_unit, stack.most_waves) * stack.bytes_per_wave;
  return align_up(kHeaderBytes + for_waves, 4 * kKiB);
}

uint32_t GpuModel::save_area_bytes() const {
  constexpr uint32_t kScalarRegisterBytes = 16 * kKiB, kHardwareRegisterBytes = 4 * kKiB;
  const TargetInfo::ComputeUnit& unit = info(target).unit;
  return control_stack_bytes() + compute_units * (unit.vector_register_bytes() + kScalarRegisterBytes + unit.lds_bytes +
                                                  kHardwareRegisterBytes);
}

uint32_t host_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : get_nprocs();
}

uint64_t host_memory_bytes() { return static_cast<uint64_t>(get_phys_pages()) * getpagesize(); }

std::vector<GpuModel> configured_gpus() {
  // RDNA pairs its compute units.
  const uint32_t compute_units = align_up(std::max(4u, host_cores()), 2);
  std::vector<GpuModel> gpus;
  std::vector<std::string> names = settings().software_gpus;
  names.insert(names.end(), settings().machine.listed_gpus.begin(), settings().machine.listed_gpus.end());
  for (const std::string& name : names) {
    gpus.push_back({.index = static_cast<uint32_t>(gpus.size()),
                    .target = *find_target(name),
                    .compute_units = compute_units,
                    .memory_bytes = align_down(settings().gpu_memory.value_or(4 * kGiB), 2 * kMiB),
                    .strict_seed = settings().strict_seed,
                    .machine = Machine::configured()});
  }
  return gpus;
}

}  // namespace coxa::softgpu
