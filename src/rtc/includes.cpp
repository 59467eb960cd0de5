#include "rtc/includes.h"

#include <algorithm>
#include <cstring>
#include <filesystem>

// From bundle_headers.py. HIP's headers are named include/hip/..., and clang's have no folder.
extern "C" const char coxa_header_bundle[];

namespace coxa::rtc {
namespace {

namespace fs = std::filesystem;

// Programs use these without including them. Parsing them all would double the time of a small compilation, so each
// is included only if one of its clues is in the text.
struct OptionalHeader {
  std::string_view name;
  std::string_view clues;
  bool needs_clue = false;  // even if headers on disk might use it
};
constexpr OptionalHeader kOptionalHeaders[] = {
    {"hip_fp16.h", "half FP16 _Float16_2"},
    {"hip_bf16.h", "bfloat16 BF16"},
    {"hip_bfloat16.h", "bfloat16"},
    {"hip_fp8.h", "fp8 FP8 e8m0 __HIP_E __hip_saturation hipRound"},
    {"hip_fp6.h", "_fp6 __HIP_E"},
    {"hip_fp4.h", "_fp4 __HIP_E"},
    {"hip_complex.h", "Complex hipC"},
    {"hip_cooperative_groups.h", "cooperative_groups"},
    {"hip_math_constants.h", "HIP_"},
    {"hip_ext_ocp.h", "__amd_ __AMD_OCP __hipext_ocp", true},
    // Programs may define these headers' names for themselves.
    {"cooperative_groups/hip_scan.h", "::reduce( ::inclusive_scan( ::exclusive_scan(", true},
    {"cooperative_groups/memcpy_async.h", "::memcpy_async(", true},
    // This one brings <stdint.h>, whose names programs may define for themselves.
    {"texture_types.h", "texture< hipTextureType hipAddressMode hipFilterMode hipReadMode hipBoundaryMode hipChannel",
     true},
};

// Clang's headers here are hipcc's, and comgr's clang may be older. Before 21 it turns __builtin_logb into a call of
// logb, which those headers define by that builtin.
constexpr std::string_view kPreludeStart = R"(#pragma clang system_header
#include <hip/hip_version.h>
#if __clang_major__ < 21
#define __builtin_logb __ocml_logb_f64
#define __builtin_logbf __ocml_logb_f32
#endif
#include <__clang_hip_runtime_wrapper.h>
#undef __builtin_logb
#undef __builtin_logbf
#include <hip/hip_runtime.h>
)";

std::string prelude(const std::string& source, const std::vector<SourceFile>& headers, const Options& options) {
  std::string text = source + join(options.clang, " ");
  for (const SourceFile& header : headers) text += header.text;
  // Headers on disk could mention anything.
  const bool reads_disk = std::ranges::any_of(options.clang, [](std::string_view option) {
    return option.starts_with("-I") || option.starts_with("-i") || option.starts_with("--include");
  });

  std::string lines(kPreludeStart);
  const auto is_in_text = [&](const std::string& clue) { return text.find(clue) != std::string::npos; };
  for (const OptionalHeader& header : kOptionalHeaders) {
    if ((reads_disk && !header.needs_clue) || std::ranges::any_of(split(header.clues, ' '), is_in_text))
      lines += format("#include <hip/{}>\n", header.name);
  }
  return lines;
}

// The folder for the caller's headers: deep enough that no name's leading ".." parts lead out of ours.
std::string caller_folder(const std::vector<SourceFile>& headers) {
  ptrdiff_t depth = 0;
  for (const SourceFile& header : headers) {
    const fs::path name = fs::path(header.name).relative_path().lexically_normal();
    depth = std::max(depth, std::count(name.begin(), name.end(), ".."));
  }
  std::string folder = "caller";
  while (depth-- > 0) folder += "/caller";
  return folder;
}

std::string c_string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const unsigned char c : text) {
    if (c < ' ' || c == '"' || c == '\\' || c == '?') {
      literal += format("\\{:03o}", c);
    } else {
      literal += static_cast<char>(c);
    }
  }
  return literal + '"';
}

}  // namespace

std::string SourceFile::labelled() const {
  // A byte order mark is allowed only at the very start of a file.
  const size_t start = text.starts_with("\xef\xbb\xbf") ? 3 : 0;
  return format("#line 1 {}\n{}\n", c_string_literal(name), std::string_view(text).substr(start));
}

Result<std::vector<std::string>> prepare_includes(const Scratch& scratch, const std::string& source,
                                                  const std::vector<SourceFile>& headers, const Options& options) {
  for (const char* name = coxa_header_bundle; *name;) {
    const std::string_view text = name + std::strlen(name) + 1;
    TRY(scratch.write(name, text));
    name = text.end() + 1;
  }
  const std::string caller = caller_folder(headers);
  TRY(scratch.write(caller + "/.keep", ""));  // a name that starts with ".." resolves only if the folder exists
  for (const SourceFile& header : headers) TRY(scratch.write(caller + '/' + header.name, header.labelled()));

  // The compiler's own headers share their guards with ours, which would leave #include_next with nothing.
  std::vector<std::string> search = {"-I", scratch.path(caller), "-isystem", scratch.folder(), "-nobuiltininc"};
  if (!options.built_in_headers) return search;
  // HIP's own headers come first, so that a caller's -I cannot mix another version's in among them.
  TRY(scratch.write("include/hiprtc_prelude.h", prelude(source, headers, options)));
  // Clang pastes the name after -include between quotes, which not every folder's name would survive.
  search.insert(search.begin(), {"-I", scratch.path("include"), "-include", "hiprtc_prelude.h"});
  return search;
}

}  // namespace coxa::rtc
