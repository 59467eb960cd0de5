// Compiled code that outlives the process.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

namespace coxa::jit {

// A cryptographic hash of the parts, in hexadecimal.
std::string digest(std::initializer_list<std::string_view> parts);

// Any number of processes may share a folder. Nothing that goes wrong is an error: the cache then just misses.
class DiskCache {
 public:
  // An empty `folder` turns it off.
  DiskCache(std::string folder, uint64_t most_bytes) : folder_(std::move(folder)), most_bytes_(most_bytes) {}

  // By the XDG convention.
  static DiskCache of_user();

  // Keys come from digest().
  std::optional<std::string> find(const std::string& key) const;
  void insert(const std::string& key, std::string_view contents) const;

 private:
  std::string shelf_of(const std::string& key) const { return folder_ + "/" + key[0]; }

  std::string folder_;
  uint64_t most_bytes_;
};

}  // namespace coxa::jit
