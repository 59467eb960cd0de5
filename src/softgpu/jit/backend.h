// The part of the JIT that needs LLVM. It is a library of its own, so that a program that compiles nothing loads none.
#pragma once

#include <memory>
#include <string>

#include "softgpu/jit/abi.h"

namespace coxa::jit {

struct Plan;

// Any thread may destroy it.
struct NativeCode {
  virtual ~NativeCode() = default;
  Entry entry = nullptr;
};

struct Generated {
  std::shared_ptr<const NativeCode> code;
  std::string attachment;
};

// Any thread may call. Failures are thrown.
class Backend {
 public:
  // What was generated for this description, here or in an earlier process. Its code is null if there is none.
  virtual Generated find(const std::string& description) = 0;

  // The attachment is kept with the code.
  virtual Generated generate(const std::string& description, const Plan& plan, const std::string& attachment) = 0;

 protected:
  ~Backend() = default;
};

// The library's one export. Every call must ask for the same vectors.
using OpenBackend = Backend*(uint32_t vector_lanes);
constexpr char kBackendLibrary[] = "libcoxa-jit.so";
constexpr char kBackendSymbol[] = "coxa_jit_backend";

}  // namespace coxa::jit
