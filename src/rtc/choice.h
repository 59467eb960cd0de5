// Gives a job to comgr, or to the prefix's clang where that comgr cannot do it or would do it wrongly.
#pragma once

#include <functional>
#include <span>

#include "rtc/options.h"
#include "rtc/toolchain.h"

namespace coxa::rtc {

struct Job {
  const Options& options;
  std::span<const Module> modules;  // those that it links
  hiprtcResult failure;             // what the toolchain's steps fail with
};

// `steps` may run twice, and `log` gets the messages of the run that counts. Any thread.
Status run_job(const Job& job, std::string& log, const std::function<Status(Toolchain&)>& steps);

}  // namespace coxa::rtc
