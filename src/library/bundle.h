// Clang's offload bundles, plain or compressed: a table of targets, then a code object for each.
#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "library/bytes.h"

namespace coxa {

class Bundle {
 public:
  struct Entry {
    std::string id;  // such as hipv4-amdgcn-amd-amdhsa--gfx942
    uint64_t offset;
    uint64_t size;
  };

  // The first this many bytes hold any bundle's table.
  static constexpr uint64_t kMaxTableBytes = 64 * kKiB;

  static bool has_magic(Bytes bytes);
  // A whole bundle's size, from its start.
  static Result<uint64_t> measure(Bytes start);
  static Result<Bundle> parse(SharedBytes file);

  const std::vector<Entry>& entries() const { return entries_; }
  // Of a compressed bundle, only this entry is ever held in memory.
  Result<SharedBytes> extract(const Entry& entry) const;

 private:
  Bundle(SharedBytes file, std::vector<Entry> entries) : file_(std::move(file)), entries_(std::move(entries)) {}

  SharedBytes file_;
  std::vector<Entry> entries_;
};

}  // namespace coxa
