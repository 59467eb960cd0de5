#include "rtc/process.h"

#include <fcntl.h>
#include <hip/hip_version.h>
#include <hip/hiprtc.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>

#include "base/sibling.h"

namespace coxa::rtc {
namespace {

constexpr std::string_view kOutputFile = "output.txt";

// What was meant for this program, or would make the prefix's clang differ from the one inside comgr.
constexpr std::array<std::string_view, 5> kWithheld = {
    "LD_PRELOAD=", "LD_AUDIT=", "HIP_CLANG_PATH=", "CCC_OVERRIDE_OPTIONS=", "TMPDIR="};

std::vector<std::string> environment_for(const Scratch& scratch) {
  std::vector<std::string> variables = {"TMPDIR=" + scratch.folder()};
  for (char** entry = environ; entry && *entry; ++entry) {
    const std::string_view variable = *entry;
    if (std::ranges::none_of(kWithheld, [&](std::string_view name) { return variable.starts_with(name); }))
      variables.emplace_back(variable);
  }
  return variables;
}

std::vector<char*> null_terminated(const std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(),
                         [](const std::string& word) { return const_cast<char*>(word.data()); });
  return pointers;
}

// The child starts with none of this program's files, and none of its signals ignored or blocked.
class Spawner {
 public:
  Spawner(const Command& command, const Scratch& scratch) {
    posix_spawn_file_actions_init(&files_);
    posix_spawn_file_actions_addopen(&files_, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files_, STDOUT_FILENO, scratch.path(kOutputFile).c_str(),
                                     O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR);
    posix_spawn_file_actions_adddup2(&files_, STDOUT_FILENO, STDERR_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&files_, STDERR_FILENO + 1);
    if (command.runs_in_scratch) posix_spawn_file_actions_addchdir_np(&files_, scratch.folder().c_str());

    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_init(&attributes_);
    posix_spawnattr_setsigdefault(&attributes_, &all);
    posix_spawnattr_setsigmask(&attributes_, &none);
    posix_spawnattr_setflags(&attributes_, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
  }
  Spawner(const Spawner&) = delete;
  ~Spawner() {
    posix_spawnattr_destroy(&attributes_);
    posix_spawn_file_actions_destroy(&files_);
  }

  Result<pid_t> start(const std::vector<std::string>& words, const std::vector<std::string>& environment) const {
    pid_t child = 0;
    const int error = posix_spawn(&child, words[0].c_str(), &files_, &attributes_, null_terminated(words).data(),
                                  null_terminated(environment).data());
    if (error == 0) return child;
    return fail(HIPRTC_ERROR_BUILTIN_OPERATION_FAILURE, "cannot run {}: {}", in_quotes(words[0]), std::strerror(error));
  }

 private:
  posix_spawn_file_actions_t files_;
  posix_spawnattr_t attributes_;
};

}  // namespace

Result<std::string> run_program(const Command& command, const Scratch& scratch, std::string& log) {
  const pid_t child = TRY(Spawner(command, scratch).start(command.words, environment_for(scratch)));
  // In a program that ignores SIGCHLD, or reaps every child itself, this still returns only once the child has ended,
  // but with no status. The product tells then.
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  log += scratch.take(kOutputFile);
  if (WIFSIGNALED(status))
    log += format("error: {} ended with signal {}\n", in_quotes(command.words[0]), WTERMSIG(status));
  std::string product = scratch.take(command.product);
  if (status != 0) product.clear();
  return product;
}

std::string in_prefix(std::string_view name) {
  // The library may have been loaded through a link from elsewhere.
  static const std::filesystem::path prefix =
      std::filesystem::weakly_canonical(format("{}/libhiprtc.so.{}", own_library_folder(), HIP_VERSION_MAJOR))
          .parent_path()
          .parent_path();
  return prefix / name;
}

}  // namespace coxa::rtc
