// Formats a kernel's printf call on the host.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace coxa {

// The arguments as the compiler packs them: eight bytes for each number, and strings in place, null-terminated and
// padded to a multiple of eight. Past the end there are zeros and empty strings.
class PrintfArguments {
 public:
  explicit PrintfArguments(std::string_view bytes) : rest_(bytes) {}

  uint64_t number();
  std::string_view string();

 private:
  std::string_view rest_;
};

// Follows C's printf, except that %n stores nothing. A conversion that C does not define is printed as it stands.
std::string format_printf(std::string_view pattern, PrintfArguments arguments);

// Prints as one write to the C library's stream, so that lines keep their order with the program's own.
void print_for_kernel(std::string_view text, bool to_standard_error);

}  // namespace coxa
