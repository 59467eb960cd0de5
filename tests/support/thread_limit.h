// A process that has reached its limit of threads.
#pragma once

#include <pthread.h>

#include <catch2/catch_test_macros.hpp>

// No stack so large can be had, so pthread_create fails as it does at a container's limit, for root too.
inline void allow_new_threads(bool allow) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, size_t{1} << (allow ? 23 : 47));
  REQUIRE(pthread_setattr_default_np(&attributes) == 0);
  pthread_attr_destroy(&attributes);
}
