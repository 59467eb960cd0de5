// Who made an access and when, and sets of accesses that are known to have happened.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "softgpu/check/ledger.h"

namespace coxa::check {

// A kernel, a copy, a free, or a load or store by the host. Operations are numbered as they start, from 1.
struct Operation {
  enum class Kind : uint8_t { kernel, transfer, free, host_access };

  Kind kind = Kind::kernel;
  uint8_t lanes = 0;  // of a wave
  std::array<uint16_t, 3> block = {};
  std::array<uint32_t, 3> grid = {};  // in threads
  uint32_t chain = 0;                 // each operation of a chain comes after the one before
  uint32_t host_stack = 0;            // where the program asked for it
  uint32_t entry_site = 0;            // of its kernel's descriptor
  const void* gpu = nullptr;          // tells GPUs apart, once a workgroup has begun
};
using Operations = Ledger<Operation>;

constexpr uint32_t kWavesPerGroup = 32;

// How the code marks an access. Two marked accesses never race.
enum class Manner : uint8_t {
  plain,
  flag,        // a volatile or atomic load or store, an exchange, or a compare-and-swap
  arithmetic,  // any other atomic update
};

// One wave's access to consecutive bytes.
struct Stamp {
  static constexpr uint32_t kSiteBits = 20;
  static constexpr uint32_t kOriginBits = 10;

  uint32_t operation = 0;  // zero for no access
  uint32_t wave = 0;       // its workgroup's index times kWavesPerGroup, plus its own
  uint32_t time = 0;       // its workgroup's, which advances at each write and each barrier
  uint32_t site : kSiteBits = 0;
  uint32_t origin : kOriginBits = 0;  // the low bits of where lane 0 would reach, from which each byte's lane follows
  uint32_t manner_bits : 2 = 0;

  Manner manner() const { return static_cast<Manner>(manner_bits); }
  uint32_t group() const { return wave / kWavesPerGroup; }
  void aim(uint64_t address, uint32_t lane, uint32_t bytes) { origin = address - uint64_t{lane} * bytes; }
  uint32_t lane_at(uint64_t address, uint32_t bytes) const { return (address - origin) % (1 << kOriginBits) / bytes; }
};

// When a wave makes an access.
struct Moment {
  Stamp stamp;
  uint32_t barrier_time = 0;  // when its workgroup last passed one
};

// What a wave of a running kernel publishes when it writes a flag.
struct Release {
  uint32_t operation, wave;
  uint32_t time;          // the wave's accesses up to this
  uint32_t barrier_time;  // and its workgroup's before this
  uint32_t fence_time;    // its workgroup's writes before this have been sent on to the whole device

  bool covers(const Stamp& access) const {
    if (access.operation != operation || access.group() != wave / kWavesPerGroup) return false;
    return access.time < barrier_time || (access.wave == wave && access.time <= time);
  }
};

// A vector clock over chains of whole operations, and single releases of unfinished ones. So that an atomic costs
// bounded time, too many releases of one operation count as all of its releases.
class Knowledge {
 public:
  bool empty() const { return chains_.empty() && !has_parts(); }
  bool has_parts() const { return !releases_.empty() || !all_releases_of_.empty(); }
  void clear();

  // The last operation of the chain that is known to have finished.
  uint32_t last_of(uint32_t chain) const { return chain < chains_.size() ? chains_[chain] : 0; }
  bool has_whole(const Operations& operations, uint32_t operation) const {
    return operation <= last_of(operations[operation].chain);
  }
  bool has_wholes_of(const Knowledge& other) const;
  bool has_release_of(const Stamp& access) const;
  bool has_fenced_release_of(const Stamp& write) const;
  bool has_all_releases(uint32_t operation) const;

  void add_whole(const Operations& operations, uint32_t operation);
  void add(const Release& release);
  void join(const Operations& operations, const Knowledge& other);

 private:
  void add_all_releases(uint32_t operation);
  void drop_parts_of_wholes(const Operations& operations);

  std::vector<uint32_t> chains_;
  std::vector<Release> releases_;
  std::vector<uint32_t> all_releases_of_;
};

}  // namespace coxa::check
