#include "stream/services/printf_buffer.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <unordered_map>

#include "stream/services/printf_format.h"

namespace coxa {
namespace {

// As the device libraries' __printf_alloc reads it. The records follow.
struct Header {
  uint32_t used;
  uint32_t capacity;
};

// Begins each record. Then come the format or its hash, and the arguments.
struct Control {
  uint32_t to_standard_error : 1;
  uint32_t format_is_hashed : 1;
  uint32_t record_bytes : 30;
};

using Formats = std::unordered_map<uint64_t, std::string_view>;

// The compiler lists each constant format as "0:0:HASH,FORMAT".
Formats formats_by_hash(const Metadata& code) {
  constexpr std::string_view kPrefix = "0:0:";
  Formats formats;
  for (const std::string_view entry : code.printf_formats) {
    const size_t comma = entry.find(',');
    if (!entry.starts_with(kPrefix) || comma == std::string_view::npos) continue;
    uint64_t hash = 0;
    std::from_chars(entry.data() + kPrefix.size(), entry.data() + comma, hash, 16);
    formats[hash] = entry.substr(comma + 1);
  }
  return formats;
}

void print_records(std::string_view records, Formats formats) {
  std::string output;
  for (Control control; records.size() >= sizeof(control); records.remove_prefix(control.record_bytes)) {
    std::memcpy(&control, records.data(), sizeof(control));
    if (control.record_bytes < sizeof(control) || control.record_bytes > records.size()) break;  // cut short by a fault
    PrintfArguments arguments(records.substr(sizeof(control), control.record_bytes - sizeof(control)));
    const std::string_view pattern = control.format_is_hashed ? formats[arguments.number()] : arguments.string();
    if (control.to_standard_error) {
      print_for_kernel(format_printf(pattern, arguments), true);
    } else {
      output += format_printf(pattern, arguments);
    }
  }
  print_for_kernel(output, false);
}

}  // namespace

Result<uint64_t> PrintfBuffer::address(size_t limit) {
  const std::scoped_lock lock(allocation_mutex_);
  if (!buffer_) {
    const auto capacity = static_cast<uint32_t>(std::min<size_t>(limit, kGiB));
    buffer_.emplace(TRY(hsa::Buffer::allocate_shared(device_.host_pools.coarse, sizeof(Header) + capacity)));
    new (buffer_->data()) Header{.used = 0, .capacity = capacity};
  }
  return address_of(buffer_->data());
}

void PrintfBuffer::drain(const Metadata& code) {
  auto& header = *reinterpret_cast<Header*>(buffer_->data());
  const size_t used = std::min<size_t>(std::exchange(header.used, 0), buffer_->size() - sizeof(Header));
  if (used > 0) print_records({reinterpret_cast<const char*>(&header + 1), used}, formats_by_hash(code));
}

}  // namespace coxa
