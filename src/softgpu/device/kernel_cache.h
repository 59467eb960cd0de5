// Strict mode's cache between one GPU's kernels and coarse-grained memory.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "softgpu/device/translation.h"

namespace coxa::softgpu {

// Kernels work on copies of memory, which nothing but a fence of system scope keeps in step with it. Each line has a
// twin that holds what was last read or written back, so that the bytes that kernels have changed can be told apart.
//
// Kernels must not run during acquire(), fetch(), release() or trim(), and after the first and the last the caller must
// make them drop their translations. The other two may be called by any thread at any time.
class KernelCache {
 public:
  explicit KernelCache(std::function<Translation(uint64_t)> translate) : translate_(std::move(translate)) {}

  // What a kernel reaches around `address`: a line if the memory is cached, or else the memory itself.
  cpu::Region find(uint64_t address);

  // Kernels will see memory as it now is, but for their own changes that are not yet released.
  void acquire();
  // Likewise for one of hardware's lines, which no kernel had read, though its neighbours may have been.
  void fetch(uint64_t address, size_t size);
  // Kernels' changes go to memory.
  void release();
  // Empties the cache if it has outgrown its capacity, and returns whether it did.
  bool trim();

  // Loses the lines of a region that translate() no longer gives.
  void discard(const cpu::Region& region);

 private:
  struct Line {
    cpu::Region memory;
    std::unique_ptr<std::byte[]> bytes;  // and then the twin

    size_t size() const { return memory.end - memory.begin; }
    std::byte* twin() const { return bytes.get() + size(); }
    std::byte* host() const;
    bool dirty() const;
    void refresh(size_t begin, size_t end) const;
  };
  using Lines = std::map<uint64_t, Line>;  // by end

  // These need the lock.
  const Line* line_at(const Translation& translation, uint64_t address);
  void write_back();

  const std::function<Translation(uint64_t)> translate_;
  std::mutex mutex_;
  Lines lines_;
  size_t bytes_held_ = 0;
  std::vector<Line> discarded_;  // a running kernel may still point into these
};

}  // namespace coxa::softgpu
