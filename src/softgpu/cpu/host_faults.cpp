#include "softgpu/cpu/host_faults.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csetjmp>
#include <csignal>
#include <utility>

#include "base/bits.h"
#include "softgpu/cpu/wave.h"

namespace coxa::cpu {
namespace {

// A program that installs a handler over ours may pass signals back to ours. So each handler that we cover gets an
// entry point of its own, and the chain never loops.
constexpr size_t kLayers = 16;

struct Chain {
  std::array<struct sigaction, kLayers> covered;
  size_t used = 0;
};

Chain segv_chain;
Chain bus_chain;
std::atomic<FaultFilter> fault_filter;
std::atomic_flag installing;
std::atomic<uint64_t> move_count;  // odd during a move

thread_local sigjmp_buf* guard;
thread_local uint64_t guarded_fault;
thread_local uint64_t move_count_at_retry;

Chain& chain_of(int signal) { return signal == SIGSEGV ? segv_chain : bus_chain; }

// The handler may start well after the move that caused the fault, so a thread retries once for any move that it has
// not yet seen end.
bool wait_for_page_move() {
  while (move_count.load() % 2 != 0) sched_yield();
  const uint64_t count = move_count.load() & ~uint64_t{1};
  return std::exchange(move_count_at_retry, count) != count;
}

void restore_default(int signal) {
  struct sigaction action = {};
  action.sa_handler = SIG_DFL;
  sigaction(signal, &action, nullptr);
}

// Does what the kernel would have done with `action` installed.
void pass_on(const struct sigaction& action, int signal, siginfo_t* info, void* context) {
  const bool sent = info->si_code <= 0;
  if (action.sa_handler == SIG_IGN && sent) return;
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
    restore_default(signal);
    if (sent) raise(signal);  // a real fault comes again by itself
    return;
  }
  if (action.sa_flags & SA_RESETHAND) restore_default(signal);
  sigset_t mask = action.sa_mask;
  if (!(action.sa_flags & SA_NODEFER)) sigaddset(&mask, signal);
  pthread_sigmask(SIG_BLOCK, &mask, nullptr);
  if (action.sa_flags & SA_SIGINFO) {
    action.sa_sigaction(signal, info, context);
  } else {
    action.sa_handler(signal);
  }
}

bool is_filtered(const siginfo_t& info, const ucontext_t& context) {
  constexpr greg_t kWriteBit = 2;  // of a page fault's error code
  const FaultFilter filter = fault_filter;
  const greg_t* registers = context.uc_mcontext.gregs;
  return filter && info.si_signo == SIGSEGV && info.si_code == SEGV_ACCERR &&
         filter(address_of(info.si_addr), registers[REG_ERR] & kWriteBit, registers[REG_RIP]);
}

void handle(size_t layer, int signal, siginfo_t* info, void* context) {
  if (info->si_code > 0) {
    if (wait_for_page_move() || is_filtered(*info, *static_cast<ucontext_t*>(context))) return;
    if (guard) {
      guarded_fault = address_of(info->si_addr);
      siglongjmp(*guard, 1);
    }
    recover_from_host_fault(info->si_addr);
  }
  pass_on(chain_of(signal).covered[layer], signal, info, context);
}

constexpr auto kEntryPoints = []<size_t... Layer>(std::index_sequence<Layer...>) {
  return std::array{+[](int signal, siginfo_t* info, void* context) { handle(Layer, signal, info, context); }...};
}(std::make_index_sequence<kLayers>());

void cover(int signal) {
  struct sigaction current = {};
  sigaction(signal, nullptr, &current);
  if (std::ranges::find(kEntryPoints, current.sa_sigaction) != kEntryPoints.end()) return;

  Chain& chain = chain_of(signal);
  size_t layer = 0;
  while (layer < chain.used && chain.covered[layer].sa_handler != current.sa_handler) ++layer;
  if (layer == kLayers) return;
  chain.covered[layer] = current;
  chain.used = std::max(chain.used, layer + 1);

  struct sigaction ours = {};
  ours.sa_sigaction = kEntryPoints[layer];
  ours.sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK | SA_RESTART;
  sigaction(signal, &ours, nullptr);
}

// The threads that were installing or moving do not exist in the child.
void forget_other_threads() {
  installing.clear();
  move_count = 0;
}

}  // namespace

void set_fault_filter(FaultFilter filter) { fault_filter = filter; }

void catch_host_faults() {
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, forget_other_threads);
  while (installing.test_and_set(std::memory_order_acquire)) sched_yield();
  cover(SIGSEGV);
  cover(SIGBUS);
  installing.clear(std::memory_order_release);
}

std::optional<uint64_t> run_guarded(void (*action)(void*), void* context) {
  sigjmp_buf landing;
  if (sigsetjmp(landing, 0) != 0) {
    guard = nullptr;
    return guarded_fault;
  }
  guard = &landing;
  action(context);
  guard = nullptr;
  return std::nullopt;
}

PageMove::PageMove() {
  catch_host_faults();
  ++move_count;
}

PageMove::~PageMove() { ++move_count; }

}  // namespace coxa::cpu
