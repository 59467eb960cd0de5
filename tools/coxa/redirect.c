// An audit library for the dynamic loader (see rtld-audit(7)): any library that the prefix has is loaded from there.
// LD_LIBRARY_PATH would lose to a program's RPATH, and both it and LD_PRELOAD to a dlopen of a full path.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static Dl_info self;

unsigned int la_version(unsigned int loader_version) {
  (void)loader_version;
  const unsigned int first_version = 1;  // it has all that is needed here
  return dladdr(&self, &self) ? first_version : 0;
}

// The loader holds its lock while it calls this and uses the result.
char* la_objsearch(const char* name, uintptr_t* cookie, unsigned int stage) {
  (void)cookie;
  static char path[PATH_MAX];
  const char* file = basename(name);
  if (stage != LA_SER_ORIG || !strstr(file, ".so")) return (char*)name;
  const int folder_length = (int)(basename(self.dli_fname) - self.dli_fname);
  const int length = snprintf(path, sizeof path, "%.*s%s", folder_length, self.dli_fname, file);
  return length < PATH_MAX && access(path, R_OK) == 0 ? path : (char*)name;
}
