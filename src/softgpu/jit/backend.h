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
  std::shared_ptr<const NativeCode> code;  // null if there is a problem
  bool was_cached = false;
  std::string problem;
};

// One thread at a time may call the library's one export.
using GenerateFunction = void(const Plan& plan, Generated& result);
constexpr char kBackendLibrary[] = "libcoxa-jit.so";
constexpr char kGenerateSymbol[] = "coxa_jit_generate";

}  // namespace coxa::jit
