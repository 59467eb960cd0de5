// Loads ROCR, and the software GPU beneath it, in the same way for whatever is measured.
#pragma once

#include <dlfcn.h>

#include "sampling.h"

inline void* load_library(const char* path) {
  void* library = dlopen(path, RTLD_LAZY);
  if (!library) require(false, dlerror());
  return library;
}

// A runtime that is loaded after this finds ROCR already there, so all get the same copy.
inline void load_rocr(const char* path) {
  load_library(path);
  const char* gpu = std::getenv("COXA_GPU");
  if (gpu && std::string_view(gpu) == "hardware") return;
  const char* error = reinterpret_cast<const char* (*)()>(dlsym(load_library(GPU_LIBRARY), "coxa_gpu_attach"))();
  require(!error, error);
}
