// An audit library for the dynamic loader (see rtld-audit(7)): HIP's libraries are loaded from the prefix.
// LD_LIBRARY_PATH would lose to a program's RPATH, and both it and LD_PRELOAD to a dlopen of a full path.
#include <dlfcn.h>
#include <link.h>
#include <sys/stat.h>

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstring>

namespace {

Dl_info self;

// A process has one C++ library, and the runtime needs a recent one. ROCR and comgr are left for the runtime to choose.
bool is_redirected(const char* file) {
  constexpr const char* kStems[] = {"libamdhip64.so", "libhiprtc.so", "libcoxa-", "libstdc++.so", "libgcc_s.so"};
  return std::ranges::any_of(kStems, [&](const char* stem) { return std::strstr(file, stem) == file; });
}

bool is_loaded(const struct stat& file, const link_map* object) {
  while (object->l_prev) object = object->l_prev;
  for (struct stat other = {}; object; object = object->l_next) {
    if (stat(object->l_name, &other) == 0 && other.st_dev == file.st_dev && other.st_ino == file.st_ino) return true;
  }
  return false;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] unsigned int la_version(unsigned int /*loader_version*/) {
  constexpr unsigned int kFirstVersion = 1;  // it has all that is needed here
  return dladdr(&self, &self) ? kFirstVersion : 0;
}

// The loader holds its lock while it calls this and uses the result.
extern "C" [[gnu::visibility("default")]] char* la_objsearch(const char* name, uintptr_t* cookie, unsigned int stage) {
  static char path[PATH_MAX];
  char* const unchanged = const_cast<char*>(name);
  const char* file = basename(name);
  if (!is_redirected(file)) return unchanged;
  const int folder_length = static_cast<int>(basename(self.dli_fname) - self.dli_fname);
  const int length = std::snprintf(path, sizeof path, "%.*s%s", folder_length, self.dli_fname, file);
  struct stat ours = {};
  if (length >= PATH_MAX || stat(path, &ours) != 0) return unchanged;
  // To learn libamdhip64.so.5 as a second name of a loaded library, the loader must search under that name. The first
  // folder that it tries is redirected instead.
  const auto* searcher = reinterpret_cast<const link_map*>(*cookie);
  return stage == LA_SER_ORIG && file == name && is_loaded(ours, searcher) ? unchanged : path;
}
