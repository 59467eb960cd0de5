// The cache is keyed by machine code, so a hit needs none of the compiler's passes.
#include "softgpu/jit/compile.h"

#include <dlfcn.h>

#include <semaphore>
#include <thread>

#include "base/ref.h"
#include "base/sibling.h"
#include "softgpu/cpu/host_vectors.h"
#include "softgpu/cpu/worker_pool.h"
#include "softgpu/jit/build_id.h"
#include "softgpu/jit/plan.h"
#include "softgpu/jit/stored.h"

namespace coxa::jit {
namespace {

constexpr uint32_t kMostStackBytes = 512 * 1024;

struct Library {
  Library() {
    void* library = open_sibling_library(kBackendLibrary);
    if (!library) library = dlopen(kBackendLibrary, RTLD_NOW | RTLD_NODELETE);
    void* const symbol = library ? dlsym(library, kBackendSymbol) : nullptr;
    if (!symbol) {
      problem = dlerror();
      return;
    }
    open = reinterpret_cast<OpenBackend*>(symbol);
    builds = build_id_of(reinterpret_cast<void*>(load_backend)) + build_id_of(symbol);
  }

  OpenBackend* open = nullptr;
  std::string problem;  // why it could not be loaded
  std::string builds;   // of both libraries
  std::counting_semaphore<> turns{std::max(std::thread::hardware_concurrency() / 2, 1u)};
};

class Turn {
 public:
  Turn(Library& library, Effort effort) : turns_(effort == Effort::compile_in_turn ? &library.turns : nullptr) {
    if (!turns_) return;
    turns_->acquire();
    core_.emplace();
  }
  ~Turn() {
    if (turns_) turns_->release();
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

 private:
  std::counting_semaphore<>* turns_;
  std::optional<cpu::BorrowedCore> core_;  // compiling gains more than interpreting would
};

}  // namespace

CompiledUnit compile(const Unit& unit, Effort effort) try {
  Library& library = immortal<Library>();
  if (!library.open) return {.problem = library.problem};
  const uint32_t vector_lanes = cpu::has_avx512() ? 16 : 8;
  Backend& backend = *library.open(vector_lanes);
  const std::string description = library.builds + describe(unit);
  Generated generated = backend.find(description);
  const bool was_cached = generated.code != nullptr;
  if (!was_cached) {
    if (effort == Effort::look_up) return {};
    const Turn turn(library, effort);
    Plan plan = make_plan(unit, vector_lanes);
    if (plan.stack_bytes > kMostStackBytes) return {.problem = "it needs too much stack"};
    generated = backend.generate(description, plan, store(plan.resources, unit));
  }
  return {std::move(generated.code), restore(generated.attachment, unit), was_cached};
} catch (const std::exception& failure) {
  return {.problem = failure.what()};
}

void load_backend() { immortal<Library>(); }

}  // namespace coxa::jit
