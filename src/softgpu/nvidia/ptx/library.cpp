// Cuts the text where clang has marked the start of each function.
#include "softgpu/nvidia/ptx/library.h"

#include <algorithm>
#include <map>

#include "base/text.h"

extern "C" const char coxa_ptx_library[];

namespace coxa::ptx::library {
namespace {

using Lines = std::vector<std::string>;

struct Library {
  Lines variables;
  std::map<std::string, Lines> functions;  // from the line that names each to its closing brace
};

void replace(std::string& text, std::string_view old, std::string_view by) {
  if (const size_t at = text.find(old); at != std::string::npos) text.replace(at, old.size(), by);
}

const Library& parsed() {
  static const Library* const library = new Library([] {
    Library made;
    Lines* function = nullptr;
    for (std::string line : split(coxa_ptx_library, '\n')) {
      line.resize(std::min(line.size(), line.find("//")));
      if (line.find_first_not_of(" \t") == std::string::npos) continue;
      if (line.starts_with(".global")) made.variables.push_back(line);
      if (!function && line.find(".func") != std::string::npos && line.ends_with('(')) {
        const size_t name = line.rfind(' ') + 1;
        function = &made.functions[line.substr(name, line.size() - 1 - name)];
        line.erase(0, line.find(".func"));
      }
      if (function) function->push_back(line);
      if (line == "}") function = nullptr;
    }
    return made;
  }());
  return *library;
}

// Turns a read of a parameter, or the write of the result, into a move.
std::string as_move(const std::string& line, const std::vector<std::string>& arguments, const std::string& result) {
  const size_t open = line.find('['), close = line.find(']'), comma = line.find(',');
  if (line.starts_with("\tst.param.b64")) return format("\tmov.b64 {}{}", result, line.substr(comma));
  const size_t first = line.find('%');
  const std::string place = line.substr(open + 1, close - open - 1), target = line.substr(first, comma - first);
  const size_t digit = place.rfind('_') + 1;
  const size_t index = place[digit] - '0';
  const int offset = digit + 1 < place.size() ? std::stoi(place.substr(digit + 1)) : 0;
  const std::string type = line.substr(std::size("\tld.param"), line.find(' ') - std::size("\tld.param"));
  return format("\t{{ .reg .b64 %piece; shr.u64 %piece, {}, {}; cvt.{}{}.{}{} {}, %piece; }}",
                index < arguments.size() ? arguments[index] : "0", 8 * offset, type[0] == 's' ? 's' : 'u',
                target.starts_with("%rd")   ? 64
                : target.starts_with("%rs") ? 16
                                            : 32,
                type[0] == 's' ? 's' : 'u', type.substr(1), target);
}

}  // namespace

std::string text_of(const std::vector<std::string>& functions) {
  std::string text = join(parsed().variables, "\n") + "\n";
  // Each comes after any that it calls.
  for (const char* name : {"coxa_ask", "coxa_update", "coxa_move", "coxa_access"})
    if (std::ranges::count(functions, name) != 0) text += join(parsed().functions.at(name), "\n") + "\n";
  return text;
}

std::string inline_routine(isa::Routine routine, const std::vector<std::string>& arguments, const std::string& result,
                           std::string_view rounding) {
  const Lines& lines = parsed().functions.at(format("_Z12coxa_routineILi{}EEmmmm", static_cast<int>(routine)));
  std::string text = "\t{\n";
  for (auto next = std::ranges::find(lines, "{") + 1; next + 1 != lines.end(); ++next) {
    std::string line = *next;
    if (line.find(".param.") != std::string::npos) line = as_move(line, arguments, result);
    replace(line, "\tret;", next + 2 == lines.end() ? "" : "\tbra $end;");
    replace(line, ".rn.", format(".{}.", rounding));
    text += line + "\n";
  }
  return text + "$end:\n\t}\n";
}

}  // namespace coxa::ptx::library
