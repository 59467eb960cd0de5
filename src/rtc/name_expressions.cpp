#include "rtc/name_expressions.h"

#include "base/text.h"
#include "rtc/object_file.h"

namespace coxa::rtc {
namespace {

std::string pointer_name(size_t index) { return format("__hiprtc_name_{}", index); }

}  // namespace

std::string declare_name_pointers(const std::vector<std::string>& expressions) {
  if (expressions.empty()) return {};
  // An expression may name the thing itself, or give its address.
  std::string source =
      "\n#pragma clang diagnostic ignored \"-Weverything\"\n"
      "template <class __T> constexpr __T* __hiprtc_address(__T& __thing) { return __builtin_addressof(__thing); }\n"
      "template <class __T> constexpr __T* __hiprtc_address(__T*&& __address) { return __address; }\n";
  for (size_t i = 0; i < expressions.size(); ++i) {
    source += format(
        "static __attribute__((device, used)) auto* {0} asm(\"{0}\") = __hiprtc_address(\n"
        "#line 1 \"name expression\"\n{1}\n);\n",
        pointer_name(i), expressions[i]);
  }
  return source;
}

std::vector<std::string> read_name_pointers(std::string_view object, size_t count) {
  std::vector<std::string> symbols(count);
  const std::optional<ObjectFile> file = ObjectFile::parse(object);  // an option such as -S asks for something else
  for (size_t i = 0; file && i < count; ++i) symbols[i] = file->pointee(pointer_name(i));
  return symbols;
}

}  // namespace coxa::rtc
