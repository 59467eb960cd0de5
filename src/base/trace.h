// The log from which `coxa trace` draws its timeline: one JSON object on each line, appended as things happen.
//
// Work on a device has a number. So has a link, which stands for all the work that the numbers in it stand for.
#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace coxa::trace {

// Names the file to append to. Setting it turns tracing on.
constexpr const char* kLogVariable = "COXA_TRACE_LOG";

// The first call of the API sets it, through open_log().
inline constinit std::atomic<int> log_file = -1;
inline bool active() { return __builtin_expect(log_file.load(std::memory_order_relaxed) >= 0, false); }
void open_log();

// Nanoseconds on the clock that all of a trace's processes share.
uint64_t now();
std::string json_string(std::string_view text);
// Adds the process's number to `fields`, the inside of an object. Any thread may call.
void write(std::string_view fields);

// Returns the first of `count` unused numbers. None is zero, which stands for no work.
uint64_t take_numbers(uint64_t count);
void link(uint64_t number, std::span<const uint64_t> after);

// Stands for some work, at first none. Any thread may call anything.
class Point {
 public:
  uint64_t get() const { return number_.load(std::memory_order_relaxed); }
  void set(uint64_t number) { number_.store(number, std::memory_order_relaxed); }
  // Adds the work of `before`.
  void follow(const Point& before);

 private:
  std::atomic<uint64_t> number_ = 0;
};

}  // namespace coxa::trace
