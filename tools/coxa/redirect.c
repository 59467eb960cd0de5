// An audit library for the dynamic loader (see rtld-audit(7)): any library that the prefix has is loaded from there.
// LD_LIBRARY_PATH would lose to a program's RPATH, and both it and LD_PRELOAD to a dlopen of a full path.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static Dl_info self;

unsigned int la_version(unsigned int loader_version) {
  (void)loader_version;
  const unsigned int first_version = 1;  // it has all that is needed here
  return dladdr(&self, &self) ? first_version : 0;
}

static int is_loaded(const struct stat* file, const struct link_map* object) {
  while (object->l_prev) object = object->l_prev;
  for (struct stat other; object; object = object->l_next) {
    if (stat(object->l_name, &other) == 0 && other.st_dev == file->st_dev && other.st_ino == file->st_ino) return 1;
  }
  return 0;
}

// The loader holds its lock while it calls this and uses the result.
char* la_objsearch(const char* name, uintptr_t* cookie, unsigned int stage) {
  static char path[PATH_MAX];
  const char* file = basename(name);
  if (!strstr(file, ".so")) return (char*)name;
  const int folder_length = (int)(basename(self.dli_fname) - self.dli_fname);
  const int length = snprintf(path, sizeof path, "%.*s%s", folder_length, self.dli_fname, file);
  struct stat ours;
  if (length >= PATH_MAX || stat(path, &ours) != 0) return (char*)name;
  // To learn libamdhip64.so.5 as a second name of a loaded library, the loader must search under that name. The first
  // folder that it tries is redirected instead.
  if (stage == LA_SER_ORIG && file == name && is_loaded(&ours, (const struct link_map*)*cookie)) return (char*)name;
  return path;
}
