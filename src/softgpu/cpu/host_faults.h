// SIGSEGV and SIGBUS: those that the GPU causes become GPU faults, and the rest go on to the program's handlers.
#pragma once

#include <cstdint>
#include <optional>

namespace coxa::cpu {

// Puts our handler in front of the program's. Programs install theirs at any time, so call it again before work that
// may fault. Costs two system calls.
void catch_host_faults();

// It sees each SIGSEGV that an instruction causes first, and returns true to have the instruction tried again.
using FaultFilter = bool (*)(uint64_t address, bool writes, uint64_t pc);
void set_fault_filter(FaultFilter filter);

std::optional<uint64_t> run_guarded(void (*action)(void*), void* context);

// Runs `action`, and returns the host address at which it faulted, if it did. A fault skips its destructors.
template <class Action>
std::optional<uint64_t> run_guarded(Action action) {
  return run_guarded([](void* context) { (*static_cast<Action*>(context))(); }, &action);
}

// While one exists, any thread that faults waits for its end and tries again. So pages can be write-protected, copied
// and replaced under running code. Only one may exist at a time.
class PageMove {
 public:
  PageMove();
  ~PageMove();
  PageMove(const PageMove&) = delete;
  PageMove& operator=(const PageMove&) = delete;
};

}  // namespace coxa::cpu
