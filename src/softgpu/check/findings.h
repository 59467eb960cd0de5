// Describes what the checker finds, as lines of JSON for `coxa check` to read. Each is written at once, so that a
// program which then crashes or hangs loses none.
#pragma once

#include <map>
#include <optional>

#include "softgpu/check/allocations.h"
#include "softgpu/check/sites.h"

namespace coxa::check {

struct Finding {
  // Those after `race` are warnings.
  enum class Kind : uint8_t { out_of_bounds, use_after_free, uninitialized, race, barrier, fence, scope, host_access };
  // What unset bits have decided.
  enum class Use : uint8_t { unknown, branch, address, output };

  struct Side {
    Stamp stamp;
    bool writes = false;
  };

  // The same for findings that differ only in their threads and addresses.
  using Key = std::tuple<Kind, uint64_t, uint64_t>;

  Kind kind = Kind::race;
  uint64_t address = 0;  // of the first byte that is at fault
  Side access;
  Side earlier;  // of a race, or of a warning about two accesses
  Use use = Use::unknown;
  uint32_t use_site = 0;
  std::string detail;

  // Of a race between a read and a write.
  const Side& load() const { return access.writes ? earlier : access; }
};

// Any thread may call.
class Findings {
 public:
  Findings(const char* log_path, const Operations& operations, Sites& sites);

  Finding::Key key_of(const Finding& finding) const;
  // If its like has been reported, counts it and returns true.
  bool repeats(const Finding& finding);
  void report(const Finding& finding, const AllocationInfo& info);
  // Brings the log's counts up to date.
  void flush_repeats();

  // Allocations that were never freed, by the place that made them.
  void note_leaks(const std::vector<AllocationRef>& allocations);

 private:
  struct Reported {
    size_t number;
    uint64_t unlogged_repeats = 0;
  };

  void write(const std::string& line) const;

  const std::string log_path_;
  const Operations& operations_;
  Sites& sites_;
  std::mutex mutex_;
  std::map<Finding::Key, Reported> reported_;
};

}  // namespace coxa::check
