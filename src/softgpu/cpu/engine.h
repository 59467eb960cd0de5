// The engine that runs dispatches on the host's cores.
#pragma once

#include <memory>

#include "softgpu/cpu/executor.h"
#include "softgpu/cpu/seeded_random.h"
#include "softgpu/cpu/worker_pool.h"

namespace coxa::cpu {

struct EngineOptions {
  isa::Room room{};                       // that the resident workgroups of all its dispatches share
  size_t spare_workgroups = 0;            // the most that it keeps for reuse
  SeededRandom* strict_random = nullptr;  // if set, workgroups overtake one another and are interrupted anywhere
  std::unique_ptr<DispatchObserver> (*observe)(const Dispatch&) = nullptr;  // may give null for any dispatch
};

// Why this host cannot run kernels; null if it can. Ask before making an executor.
const char* missing_host_feature();

// Start its executions only inside a section of the workers' grace period. One that is cancelled has stopped when that
// period next ends.
std::unique_ptr<isa::Engine> make_engine(std::unique_ptr<Executor> executor, WorkerPool& workers,
                                         const EngineOptions& options);

}  // namespace coxa::cpu
