#include "rtc/choice.h"

#include <algorithm>
#include <mutex>

#include "base/log.h"
#include "library/target_id.h"
#include "rtc/bitcode.h"
#include "rtc/clang.h"
#include "rtc/comgr.h"
#include "rtc/toolchain_report.h"

namespace coxa::rtc {
namespace {

using Steps = std::function<Status(Toolchain&)>;

// The first LLVM that puts s_wait_alu between gfx12's uses of a scalar register, and whose code object version, 6,
// can name a generic target.
constexpr int kLlvmForGfx12AndGenerics = 20;

// A failure says why comgr is not to have the job.
Status check_comgr(const Job& job) {
  if (!process_comgr().ok())
    return fail(HIPRTC_ERROR_BUILTIN_OPERATION_FAILURE, "comgr is unusable: {}", process_comgr().status().message());
  const ComgrLibrary& comgr = *process_comgr();
  const std::string& target = job.options.target;
  const auto refuse = [&](hiprtcResult code, const std::string& why) {
    return fail(code, "comgr {} ({}) {}", comgr.version(), in_quotes(comgr.file().path), why);
  };
  if (!comgr.knows(target)) return refuse(HIPRTC_ERROR_INVALID_OPTION, "knows no target " + in_quotes(target));

  const bool is_gfx12 = target.starts_with("gfx12");
  if ((is_gfx12 || processor_of(target).ends_with("-generic")) &&
      TRY(llvm_version_of(comgr)) < kLlvmForGfx12AndGenerics) {
    return refuse(HIPRTC_ERROR_INVALID_OPTION,
                  is_gfx12 ? "would leave out the hazard waits that gfx12 needs" : "is too old for generic targets");
  }
  for (const Module& module : job.modules) {
    const int own = TRY(llvm_version_of(comgr)), needed = llvm_version_of(module).value_or(0);
    if (own < needed)
      return refuse(job.failure, format("has LLVM {}, which cannot read {} from LLVM {}", own, module.name, needed));
  }
  return try_llvm_options(comgr, target, job.options.clang);
}

// Whether clang may yet succeed where comgr has failed: hipcc's language and options are newer than an old comgr's,
// and clang's route also copes with mixed code object versions and with any name of TMPDIR.
bool deserves_second_try(const Job& job) {
  const Result<int> version = llvm_version_of(*process_comgr());
  if (!version.ok() || *version < ClangToolchain::kLlvmVersion) return true;
  return job.modules.size() > 1 && std::ranges::all_of(job.modules, [](const Module& module) {
           return llvm_version_of(module).value_or(0) <= ClangToolchain::kLlvmVersion;
         });
}

struct Attempt {
  std::string compiler;
  std::string log;
  Status status;
};

Attempt with_comgr(const Job& job, const Steps& steps) {
  Attempt attempt = {.compiler = "comgr"};
  ComgrToolchain tools(*process_comgr(), job.options.target, job.failure, attempt.log);
  attempt.status = steps(tools);
  return attempt;
}

Attempt with_clang(const Job& job, const Steps& steps) {
  Attempt attempt = {.compiler = ClangToolchain::path()};
  attempt.status = [&]() -> Status {
    ClangToolchain tools(TRY(Scratch::create()), job.options.target, job.failure, attempt.log);
    return steps(tools);
  }();
  return attempt;
}

Attempt attempt(const Job& job, const Steps& steps) {
  const Status objection = check_comgr(job);
  if (objection.ok()) {
    Attempt first = with_comgr(job, steps);
    if (first.status.ok() || !ClangToolchain::is_present() || !deserves_second_try(job)) return first;
    Attempt second = with_clang(job, steps);
    // Clang has dropped some targets and options, and its word on those would hide what is really wrong.
    return second.status.ok() || second.status.code() == job.failure ? second : first;
  }
  if (!ClangToolchain::is_present()) {
    return {.compiler = "none",
            .status = fail(objection.code(), "{}; and there is no {} to use instead: install Coxa with its compiler",
                           objection.message(), in_quotes(ClangToolchain::path()))
                          .loud()};
  }
  static std::once_flag warned;
  if (!process_comgr().ok())
    std::call_once(warned,
                   [&] { report("{}; HIPRTC uses {}", objection.message(), in_quotes(ClangToolchain::path())); });
  return with_clang(job, steps);
}

std::string describe_comgr() {
  const Result<ComgrLibrary>& comgr = process_comgr();
  if (!comgr.ok()) return format("comgr_error: {}\n", comgr.status().message());
  return format("comgr_path: {}\ncomgr_version: {}\ncomgr_origin: {}\n", comgr->file().path, comgr->version(),
                comgr->file().origin_name());
}

}  // namespace

Status run_job(const Job& job, std::string& log, const Steps& steps) {
  Attempt outcome = attempt(job, steps);
  if (job.options.shows_toolchain) log += format("{}compiler: {}\n", describe_comgr(), outcome.compiler);
  log += outcome.log;
  return std::move(outcome.status);
}

}  // namespace coxa::rtc

void coxa_toolchain_report(const char* target, coxa::rtc::ToolchainReport* report) {
  using namespace coxa::rtc;
  if (const auto& comgr = process_comgr(); comgr.ok()) {
    *report = {comgr->file().path, comgr->file().origin_name(), comgr->version()};
  } else {
    *report = {.comgr_error = std::string(comgr.status().message())};
  }
  if (!target) return;
  const Options options = {.target = target};
  report->compiler = check_comgr({options, {}, HIPRTC_ERROR_COMPILATION}).ok() ? "comgr"
                     : ClangToolchain::is_present()                            ? ClangToolchain::path()
                                                                               : "none";
}
