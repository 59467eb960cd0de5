// Links LLVM bitcode, bare or in clang's bundles and archives of them, into one code object.
#pragma once

#include <hip/hiprtc.h>

#include <mutex>
#include <span>

#include "base/handles.h"
#include "base/result.h"

namespace coxa::rtc {

// Callers hold `mutex`, so threads may share a linker.
class Linker : public RefCounted {
 public:
  using Handle = hiprtcLinkState;
  static constexpr HandleKind kKind = HandleKind::link;

  Status set_options(unsigned count, const hipJitOption* options, void* const* values);
  Status add_data(hipJitInputType type, std::string bytes);
  Status add_file(hipJitInputType type, const char* path);
  // The result lasts until the next call, or the linker's end.
  Result<std::span<char>> complete();

  std::mutex mutex;

 private:
  // A caller's buffer for messages.
  struct LogBuffer {
    char* text = nullptr;
    size_t capacity = 0;
    void set(std::string_view message) const;
  };

  Status link(std::string& log);

  std::vector<std::string> options_;  // for clang's code generator
  LogBuffer info_log_, error_log_;
  std::vector<std::string> inputs_;
  std::string code_object_;
};

}  // namespace coxa::rtc
