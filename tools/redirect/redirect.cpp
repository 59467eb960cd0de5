// An audit library for the dynamic loader (see rtld-audit(7)): HIP's libraries are loaded from the prefix, and a
// program that starts ROCR by itself gets the GPUs that the runtime would. LD_LIBRARY_PATH would lose to a program's
// RPATH, and both it and LD_PRELOAD to a dlopen of a full path.
#include <dlfcn.h>
#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "redirect/exports.h"
#include "redirect/static_tls.h"

namespace {

constexpr const char* kRocr = "libhsa-runtime64.so";

Dl_info self;
bool has_started = false, searcher_is_ours = false;
void* real_hsa_init = nullptr;

bool starts_with(const char* text, const char* start) { return std::strncmp(text, start, std::strlen(start)) == 0; }

link_map* object_of(const uintptr_t* cookie) { return reinterpret_cast<link_map*>(*cookie); }

// False if the prefix has no such library.
bool find_in_prefix(const char* file, char (&path)[PATH_MAX], struct stat& found) {
  const int folder_length = static_cast<int>(basename(self.dli_fname) - self.dli_fname);
  return std::snprintf(path, PATH_MAX, "%.*s%s", folder_length, self.dli_fname, file) < PATH_MAX &&
         stat(path, &found) == 0;
}

// A process has one C++ library, and the runtime needs a recent one.
bool is_always_ours(const char* file) {
  constexpr const char* kStems[] = {"libamdhip64.so", "libhiprtc.so", "libcoxa-", "libstdc++.so", "libgcc_s.so"};
  return std::ranges::any_of(kStems, [&](const char* stem) { return starts_with(file, stem); });
}

// Whether a run path or LD_LIBRARY_PATH leads to the file. The loader lists the system's folders among those.
bool is_programs_own(const char* file, link_map* searcher) {
  Dl_serinfo sizes = {};
  dlinfo(searcher, RTLD_DI_SERINFOSIZE, &sizes);
  auto* folders = static_cast<Dl_serinfo*>(std::malloc(sizes.dls_size));
  if (!folders) return true;
  *folders = sizes;
  dlinfo(searcher, RTLD_DI_SERINFO, folders);
  const bool found =
      std::any_of(folders->dls_serpath, folders->dls_serpath + sizes.dls_cnt, [&](const Dl_serpath& each) {
        char path[PATH_MAX];
        std::snprintf(path, sizeof path, "%s/%s", each.dls_name, file);
        return !starts_with(each.dls_name, "/lib") && !starts_with(each.dls_name, "/usr/lib") &&
               access(path, F_OK) == 0;
      });
  std::free(folders);
  return found;
}

// As in the runtime, the system's ROCR serves only its own driver. It may be far too old for a software GPU.
bool needs_our_rocr(const char* name, link_map* searcher) {
  if (!starts_with(basename(name), kRocr)) return false;
  const char* gpus = std::getenv("COXA_GPU");
  if (access("/dev/kfd", F_OK) == 0 && !(gpus && strcasestr(gpus, "gfx"))) return false;
  return basename(name) == name ? !is_programs_own(name, searcher) : access(name, F_OK) != 0;
}

bool is_loaded(const struct stat& file, const link_map* object) {
  while (object->l_prev) object = object->l_prev;
  for (struct stat other = {}; object; object = object->l_next) {
    if (stat(object->l_name, &other) == 0 && other.st_dev == file.st_dev && other.st_ino == file.st_ino) return true;
  }
  return false;
}

// It takes hsa_init's place, so that function's address is no sign of where ROCR lies.
// The software GPU must be loaded beside the program, and not beside this library.
int start_rocr() {
  char path[PATH_MAX];
  struct stat found = {};
  void* gpu = find_in_prefix("libcoxa-gpu.so", path, found) ? dlmopen(LM_ID_BASE, path, RTLD_NOW) : nullptr;
  auto* start = reinterpret_cast<int (*)(void*)>(gpu ? dlsym(gpu, "coxa_gpu_start") : nullptr);
  return start ? start(real_hsa_init) : reinterpret_cast<int (*)()>(real_hsa_init)();
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

unsigned int la_version(unsigned int /*loader_version*/) { return dladdr(&self, &self) ? 1 : 0; }

// The loader holds its lock while it calls this and uses the result.
char* la_objsearch(const char* name, uintptr_t* cookie, unsigned int stage) {
  static char path[PATH_MAX];
  char* const unchanged = const_cast<char*>(name);
  const char* file = basename(name);
  struct stat ours = {};
  searcher_is_ours = is_always_ours(basename(object_of(cookie)->l_name));
  const bool is_wanted = is_always_ours(file) || (stage == LA_SER_ORIG && needs_our_rocr(name, object_of(cookie)));
  if (!is_wanted || !find_in_prefix(file, path, ours)) return unchanged;
  // To learn libamdhip64.so.5 as a second name of a loaded library, the loader must search under that name. The first
  // folder that it tries is redirected instead.
  const bool is_second_name =
      stage == LA_SER_ORIG && file == name && is_always_ours(file) && is_loaded(ours, object_of(cookie));
  return is_second_name ? unchanged : path;
}

unsigned int la_objopen(link_map* object, Lmid_t /*space*/, uintptr_t* /*cookie*/) {
  if (!has_started) coxa::tools::make_room_for_tls(*object);
  // Coxa's own libraries attach by themselves.
  if (!searcher_is_ours && starts_with(basename(object->l_name), kRocr)) {
    real_hsa_init = coxa::tools::replace_export(*object, "hsa_init", reinterpret_cast<void*>(&start_rocr));
  }
  return 0;
}

// The first such event comes before any constructor of the program's has run.
void la_activity(uintptr_t* /*cookie*/, unsigned int event) { has_started |= event == LA_ACT_CONSISTENT; }

}  // extern "C"
#pragma GCC visibility pop
