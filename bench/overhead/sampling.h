// Times batches of calls, and prints each batch's cost per call.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <string_view>
#include <vector>

inline double nanoseconds_now() {
  timespec time = {};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<double>(time.tv_sec) * 1e9 + static_cast<double>(time.tv_nsec);
}

// One line of output: the workload's name, then its samples.
inline void print_samples(std::string_view name, const std::vector<double>& samples) {
  std::printf("%.*s", static_cast<int>(name.size()), name.data());
  for (const double sample : samples) std::printf(" %.1f", sample);
  std::printf("\n");
}

// Runs `timed`, which makes `calls` calls, and then `untimed`, again and again. The first fifth only warms up.
template <class Timed, class Untimed>
std::vector<double> sample(int calls, Timed timed, Untimed untimed) {
  constexpr double kBudget = 60e6;
  constexpr size_t kFewest = 10, kMost = 2000;
  std::vector<double> samples;
  samples.reserve(kMost);
  const double deadline = nanoseconds_now() + kBudget;
  while (samples.size() < kFewest || (samples.size() < kMost && nanoseconds_now() < deadline)) {
    const double start = nanoseconds_now();
    timed();
    samples.push_back((nanoseconds_now() - start) / calls);
    untimed();
  }
  samples.erase(samples.begin(), samples.begin() + samples.size() / 5);
  return samples;
}

// The same, where a batch is `calls` calls of `call`.
template <class Call, class Untimed>
std::vector<double> sample_each(int calls, Call call, Untimed untimed) {
  return sample(
      calls,
      [&] {
        for (int index = 0; index < calls; ++index) call();
      },
      untimed);
}

inline void require(bool condition, const char* what) {
  if (condition) return;
  std::fprintf(stderr, "failed: %s\n", what);
  std::_Exit(1);
}

inline std::vector<char> read_file(const char* path) {
  std::FILE* file = std::fopen(path, "rb");
  require(file && std::fseek(file, 0, SEEK_END) == 0, path);
  std::vector<char> bytes(std::ftell(file));
  require(std::fseek(file, 0, SEEK_SET) == 0 && std::fread(bytes.data(), 1, bytes.size(), file) == bytes.size(), path);
  std::fclose(file);
  return bytes;
}
