// An entry is a file named by its key, which ends in a digest of the key and the contents. It appears whole, by a
// rename. Entries lie on sixteen shelves, each with its share of the limit, so that making room reads a short list.
#include "softgpu/jit/backend/disk_cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <llvm-c/blake3.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <tuple>
#include <vector>

#include "base/bits.h"

namespace coxa::jit {
namespace {

constexpr uint64_t kShelves = 16;
constexpr uint64_t kUserLimit = 256 * kMiB;
constexpr size_t kDigestLength = 2 * LLVM_BLAKE3_OUT_LEN;

void make_folders(const std::string& path) {
  for (size_t end = 0; end != std::string::npos;) {
    end = path.find('/', end + 1);
    mkdir(path.substr(0, end).c_str(), S_IRWXU);
  }
}

// Removes the entries that were used longest ago, and with them what a killed process left half written.
void trim(const std::string& shelf, uint64_t most_bytes) {
  DIR* folder = opendir(shelf.c_str());
  if (!folder) return;
  std::vector<std::tuple<time_t, long, uint64_t, std::string>> files;
  uint64_t total = 0;
  while (const dirent* entry = readdir(folder)) {
    struct stat status = {};
    if (fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(status.st_mode)) continue;
    files.emplace_back(status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_size, entry->d_name);
    total += status.st_size;
  }
  std::ranges::sort(files);
  for (const auto& [seconds, nanoseconds, size, name] : files) {
    if (total <= most_bytes) break;
    unlinkat(dirfd(folder), name.c_str(), 0);
    total -= size;
  }
  closedir(folder);
}

// The contents will be run, so nobody else may have been able to write them.
std::string read_own_file(int file, uint64_t most_bytes) {
  struct stat status = {};
  if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode) || status.st_uid != geteuid() ||
      (status.st_mode & (S_IWGRP | S_IWOTH)) != 0 || static_cast<uint64_t>(status.st_size) > most_bytes)
    return {};
  std::string bytes(status.st_size, '\0');
  return read(file, bytes.data(), bytes.size()) == status.st_size ? bytes : std::string();
}

}  // namespace

std::string digest(std::initializer_list<std::string_view> parts) {
  llvm_blake3_hasher hasher;
  llvm_blake3_hasher_init(&hasher);
  for (const std::string_view part : parts) {
    const uint64_t size = part.size();
    llvm_blake3_hasher_update(&hasher, &size, sizeof size);
    llvm_blake3_hasher_update(&hasher, part.data(), size);
  }
  std::array<uint8_t, LLVM_BLAKE3_OUT_LEN> bytes;
  llvm_blake3_hasher_finalize(&hasher, bytes.data(), bytes.size());
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  for (const uint8_t byte : bytes) text += {kDigits[byte >> 4], kDigits[byte & 15]};
  return text;
}

DiskCache DiskCache::of_user() {
  const auto folder_in = [](const char* variable) {
    const char* value = secure_getenv(variable);
    return std::string(value && value[0] == '/' ? value : "");
  };
  std::string root = folder_in("XDG_CACHE_HOME");
  if (const std::string home = folder_in("HOME"); root.empty() && !home.empty()) root = home + "/.cache";
  return {root.empty() ? root : root + "/coxa/jit", kUserLimit};
}

std::optional<std::string> DiskCache::find(const std::string& key) const {
  if (folder_.empty()) return std::nullopt;
  const int file = open((shelf_of(key) + "/" + key).c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
  if (file < 0) return std::nullopt;
  std::string contents = read_own_file(file, most_bytes_ / kShelves);
  futimens(file, nullptr);
  close(file);
  if (contents.size() < kDigestLength) return std::nullopt;
  const std::string seal = contents.substr(contents.size() - kDigestLength);
  contents.resize(contents.size() - kDigestLength);
  return seal == digest({key, contents}) ? std::optional(std::move(contents)) : std::nullopt;
}

void DiskCache::insert(const std::string& key, std::string_view contents) const {
  const std::string sealed = std::string(contents) + digest({key, contents});
  if (folder_.empty() || sealed.size() > most_bytes_ / kShelves) return;
  const std::string shelf = shelf_of(key);
  make_folders(shelf);
  trim(shelf, most_bytes_ / kShelves - sealed.size());
  std::string draft = shelf + "/draft-XXXXXX";
  const int file = mkostemp(draft.data(), O_CLOEXEC);
  if (file < 0) return;
  const bool written = write(file, sealed.data(), sealed.size()) == static_cast<ssize_t>(sealed.size());
  if (close(file) != 0 || !written || rename(draft.c_str(), (shelf + "/" + key).c_str()) != 0) unlink(draft.c_str());
}

}  // namespace coxa::jit
