// The environment variables that users set. Letter case and spaces in their values do not matter.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace coxa {

enum class GpuMode { automatic, hardware, software };
enum class Engine { automatic, interpreter, jit, nvidia };

// Driver calls that a software GPU is to refuse: those of one kind, counted from 1, from `first` to `last`.
struct InjectedFailures {
  enum class Call { allocation, mapping, queue, event };

  Call call;
  uint64_t first;
  uint64_t last;
};

// The ways in which real machines differ, as far as the user has chosen them for the software GPUs.
struct MachineChoices {
  std::optional<bool> hive, atomics, peers, ipc, apu, vmm, large_bar;
  std::vector<std::string> listed_gpus;  // the driver lists them too, whether or not ROCR knows them
};

// Whether the caller waits for its stream before it queues a kind of work, and after.
struct Serialization {
  bool before = false, after = false;

  bool operator==(const Serialization&) const = default;
};

struct Settings {
  // COXA_GPU. Under `automatic` the list is the fallback for a machine with no AMD driver.
  GpuMode gpu_mode = GpuMode::automatic;
  std::vector<std::string> software_gpus = {"gfx942"};
  bool xnack = false;                      // the software GPUs retry page faults, unless HSA_XNACK says otherwise
  std::optional<uint64_t> gpu_memory;      // COXA_GPU_MEMORY
  Engine engine = Engine::automatic;       // COXA_ENGINE
  bool avx2_only = false;                  // COXA_CPU
  std::optional<uint64_t> strict_seed;     // COXA_STRICT
  MachineChoices machine;                  // COXA_MACHINE
  std::optional<InjectedFailures> inject;  // COXA_INJECT
  bool log_errors = false;                 // COXA_LOG and AMD_LOG_LEVEL
  bool log_api = false;
  bool log_gpu = false;
  uint32_t hardware_queues = 4;    // GPU_MAX_HW_QUEUES
  uint64_t hidden_free_bytes = 0;  // HIP_HIDDEN_FREE_MEM
  Serialization kernels;           // AMD_SERIALIZE_KERNEL and HIP_LAUNCH_BLOCKING
  Serialization copies;            // AMD_SERIALIZE_COPY
  bool abort_on_fault = false;     // HIP_SKIP_ABORT_ON_GPU_ERROR

  // Names the first mistyped setting and its valid values. No device starts while this is set.
  std::string error;

  static Settings from_environment();
  // XNACK is a mode of the whole process, so every GPU of the machine must have it.
  bool allows_xnack() const;
};

// The settings as they were when first asked for.
const Settings& settings();

struct SettingDescription {
  const char* name;
  const char* meaning;
  const char* valid;
};

std::vector<SettingDescription> setting_descriptions();

}  // namespace coxa
