// Times kernels beside the same work in native C++, and optionally in OpenCL, and compares the results.
#include <time.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string_view>

#include "device.h"

namespace bench {
namespace {

// Devices take turns, so that all get the same chance of a moment with no other load. Before each, the threads of the
// one before have time to go to sleep.
constexpr double kTurnMilliseconds = 25;
constexpr int kPauseMicroseconds = 5000;

struct Options {
  int runs = 5;        // turns, after the first run
  bool large = false;  // sizes that would fill a real GPU, where a problem has one
  const char* opencl = nullptr;
  std::vector<Problem> problems;
};

std::optional<Options> parse(std::span<char*> words) {
  Options options;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string_view word = words[i];
    const auto problem = std::ranges::find(problems(), word, &Problem::name);
    if (problem != problems().end()) {
      options.problems.push_back(*problem);
    } else if (word == "--runs" && i + 1 < words.size()) {
      options.runs = std::atoi(words[++i]);
    } else if (word == "--large") {
      options.large = true;
    } else if (word == "--opencl" && i + 1 < words.size()) {
      options.opencl = words[++i];
    } else {
      return std::nullopt;
    }
  }
  if (options.problems.empty()) options.problems.assign(problems().begin(), problems().end());
  return options;
}

double milliseconds() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return 1e3 * now.tv_sec + 1e-6 * now.tv_nsec;
}

struct Measurement {
  double first = 0;  // which includes any compiling
  double best = INFINITY;
  Bytes output;
};

double time_one_run(Device& device) {
  device.clear_output();
  const double start = milliseconds();
  device.run();
  return milliseconds() - start;
}

// Nothing for a device that lacks the kernels.
std::vector<std::optional<Measurement>> measure(const std::vector<Device*>& devices, const Workload& work, int turns) {
  std::vector<std::optional<Measurement>> all;
  for (Device* device : devices) {
    if (!device->load(work)) {
      all.emplace_back();
      continue;
    }
    const double first = time_one_run(*device);
    all.push_back(Measurement{first, first, device->output()});
  }
  for (int turn = 0; turn < turns; ++turn) {
    for (size_t index = 0; index < devices.size(); ++index) {
      std::optional<Measurement>& measured = all[index];
      if (!measured) continue;
      usleep(kPauseMicroseconds);
      for (const double until = milliseconds() + kTurnMilliseconds; milliseconds() < until;)
        measured->best = std::min(measured->best, time_one_run(*devices[index]));
      if (turn + 1 == turns) measured->output = devices[index]->output();
    }
  }
  return all;
}

struct Contender {
  const char* label;
  std::unique_ptr<Device> device;
  double log_ratios = 0;
  int rows = 0;
};

// False if any result differs from the native one.
bool report(const Options& options) {
  const std::unique_ptr<Device> native = open_native();
  std::vector<Contender> contenders;
  contenders.push_back({"HIP", open_hip()});
  if (options.opencl) contenders.push_back({"OpenCL", open_opencl(options.opencl)});

  std::printf("native: %s\n", native->name().c_str());
  for (const Contender& contender : contenders)
    std::printf("%s: %s\n", contender.label, contender.device->name().c_str());
  std::printf("\n%-14s %9s", "ms", "native");
  for (const Contender& contender : contenders) std::printf(" | %9s %9s %7s", contender.label, "first run", "ratio");

  std::vector<Device*> devices = {native.get()};
  for (const Contender& contender : contenders) devices.push_back(contender.device.get());
  bool all_agree = true;
  for (const Problem& problem : options.problems) {
    const Workload work = options.large && problem.make_large ? problem.make_large() : problem.make();
    const std::vector<std::optional<Measurement>> all = measure(devices, work, options.runs);
    const Measurement reference = all[0].value_or(Measurement());
    std::printf("\n%-14s %9.2f", problem.name, reference.best);
    auto next = all.begin() + 1;
    for (Contender& contender : contenders) {
      const std::optional<Measurement>& measured = *next++;
      if (!measured) {
        std::printf(" | %27s", "no such kernel");
        continue;
      }
      const bool agrees = agree(work.output, reference.output, measured->output);
      all_agree &= agrees;
      contender.log_ratios += std::log(measured->best / reference.best);
      ++contender.rows;
      std::printf(" | %9.2f %9.2f %7.2f%s", measured->best, measured->first, measured->best / reference.best,
                  agrees ? "" : " WRONG RESULT");
    }
    std::fflush(stdout);
  }
  std::printf("\n%-24s", "geometric mean");
  for (const Contender& contender : contenders)
    std::printf(" | %27.2f", std::exp(contender.log_ratios / contender.rows));
  std::printf("\n");
  return all_agree;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
#ifdef WITHOUT_AVX512
  setenv("COXA_CPU", "avx2", 1);
#endif
  if (const auto options = bench::parse({argv + 1, argv + argc})) return bench::report(*options) ? 0 : 1;
  std::fputs("usage: bench_kernels [--runs N] [--large] [--opencl LIBRARY] [KERNEL...]\nkernels:", stderr);
  for (const bench::Problem& problem : bench::problems()) std::fprintf(stderr, " %s", problem.name);
  std::fputs("\n", stderr);
  return 2;
}
