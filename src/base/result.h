// Failures as values. A code belongs to whichever enumeration the library reports; zero is success.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include "base/text.h"

namespace coxa {

class [[nodiscard]] Status {
 public:
  Status() = default;
  template <class Code>
    requires std::is_enum_v<Code>
  Status(Code code) : code_(static_cast<int>(code)) {}
  Status(int code, std::string message);

  bool ok() const { return code_ == 0; }
  int code() const { return code_; }
  std::string_view message() const { return message_ ? *message_ : std::string_view(); }

  // Marks a failure that the user must act on, so that its message is printed whatever the log setting.
  Status loud() && {
    loud_ = true;
    return std::move(*this);
  }
  bool is_loud() const { return loud_; }

  // These let TRY treat a Status as a Result with no value.
  Status status() && { return std::move(*this); }
  void operator*() const {}

 private:
  int code_ = 0;
  bool loud_ = false;
  std::shared_ptr<const std::string> message_;
};

template <class Code, class... Args>
[[gnu::cold, gnu::noinline]] Status fail(Code code, fmt::format_string<Args...> pattern, Args&&... args) {
  return {static_cast<int>(code), coxa::vformat(pattern.get(), fmt::make_format_args(args...))};
}

// The commonest failure. Its code is hipErrorInvalidValue.
template <class... Args>
[[gnu::cold, gnu::noinline]] Status invalid(fmt::format_string<Args...> pattern, Args&&... args) {
  return {1, coxa::vformat(pattern.get(), fmt::make_format_args(args...))};
}

// A value, or the failure that prevented it.
template <class T>
class [[nodiscard]] Result {
 public:
  Result(Status failure) : status_(std::move(failure)) {}
  template <class U = T>
    requires std::is_convertible_v<U&&, T>
  Result(U&& value) : value_(std::in_place, std::forward<U>(value)) {}

  bool ok() const { return value_.has_value(); }
  const Status& status() const& { return status_; }
  Status status() && { return std::move(status_); }
  T& operator*() & { return *value_; }
  const T& operator*() const& { return *value_; }
  T&& operator*() && { return *std::move(value_); }
  T* operator->() { return &*value_; }
  const T* operator->() const { return &*value_; }

 private:
  Status status_;
  std::optional<T> value_;
};

}  // namespace coxa

// Unwraps a Result or Status, or returns its failure from the enclosing function. Keep it out of the arguments of
// `new`, whose memory that return would leak.
#define TRY(...)                              \
  __extension__({                             \
    auto try_result_ = (__VA_ARGS__);         \
    if (!try_result_.ok()) [[unlikely]]       \
      return std::move(try_result_).status(); \
    *std::move(try_result_);                  \
  })
