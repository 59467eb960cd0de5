// What tests/Precompile.cmake parses ahead for every test. A test still includes what it uses.
#pragma once

#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif

#include <algorithm>
#include <array>
#include <atomic>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <chrono>
#include <deque>
#include <functional>
#include <map>
#include <numeric>
#include <random>
#include <set>
#include <string>
#include <thread>
#include <vector>
