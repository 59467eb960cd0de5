#include "coxa/check/sarif.h"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <map>
#include <tuple>

#include "base/text.h"
#include "coxa/check/source_files.h"
#include "coxa/check/wording.h"
#include "coxa/names.h"
#include "coxa/terminal.h"

namespace coxa::tools {
namespace {

namespace fs = std::filesystem;

constexpr const char* kRootName = "%SRCROOT%";
constexpr size_t kLongestName = 200;

// Paths are relative to it: the repository that the working folder is in, or else that folder.
const std::string& source_root() {
  static const std::string root = [] {
    std::error_code unreadable;
    for (fs::path folder = working_folder(); folder.has_relative_path(); folder = folder.parent_path()) {
      if (fs::exists(folder / ".git", unreadable)) return folder.string();
    }
    return working_folder();
  }();
  return root;
}

std::string percent_encoded(std::string_view path) {
  std::string encoded;
  for (const unsigned char c : path) {
    const bool is_plain = std::isalnum(c) || std::string_view("/-._~").find(c) != std::string_view::npos;
    encoded += is_plain ? std::string(1, c) : format("%{:02X}", c);
  }
  return encoded;
}

std::string from_root(const std::string& path) {
  return is_within(path, source_root()) ? fs::path(path).lexically_relative(source_root()).string() : path;
}

Report artifact(const std::string& path) {
  const std::string relative = from_root(path);
  if (relative.starts_with('/')) return {{"uri", "file://" + percent_encoded(relative)}};
  return {{"uri", percent_encoded(relative)}, {"uriBaseId", kRootName}};
}

std::string brief(const std::string& name) { return cut_middle(printable(short_name(name)), kLongestName); }

// In a message, square brackets make a link and braces a placeholder.
std::string escaped(std::string_view text) {
  std::string safe;
  for (const char c : printable(text)) {
    if (c == '[' || c == ']' || c == '\\') safe += '\\';
    if (c == '{' || c == '}') safe += c;
    safe += c;
  }
  return safe;
}

Report with_text(std::string_view text) { return {{"text", text}}; }

Report location(const Frame& frame) {
  Report found = Report::object();
  if (frame.line != 0)
    found["physicalLocation"] = {{"artifactLocation", artifact(frame.path)}, {"region", {{"startLine", frame.line}}}};
  if (!frame.function.empty())
    found["logicalLocations"].push_back({{"fullyQualifiedName", brief(frame.function)}, {"kind", "function"}});
  return found;
}

// The user's line, or else a library's. Null if the stack has no line.
const Frame* best_line(const Stack& stack) {
  if (const Frame* own = first_own(stack)) return own;
  const auto any = std::ranges::find_if(stack, &Frame::line);
  return any == stack.end() ? nullptr : &*any;
}

const Frame* primary_line(const Finding& finding) {
  if (const Frame* own = finding.own_line()) return own;
  return best_line(finding.is_leak() ? finding.memory->allocated_at : finding.accesses.front().stack());
}

// A result's message, with the places and stacks that it mentions.
struct Story {
  // Returns the phrase, as a link if its stack has a line.
  std::string mention(const std::string& phrase, const Stack& stack) {
    Report frames = Report::array();
    for (const Frame& frame : stack) frames.push_back({{"location", location(frame)}});
    const Report told = {{"message", with_text(escaped(phrase))}, {"frames", std::move(frames)}};
    if (!stack.empty() && std::ranges::find(stacks, told) == stacks.end()) stacks.push_back(told);
    const Frame* line = best_line(stack);
    if (!line) return escaped(phrase);
    Report place = location(*line);
    place["id"] = related.size() + 1;
    place["message"] = with_text(escaped(phrase));
    related.push_back(std::move(place));
    return format("[{}]({})", escaped(phrase), related.size());
  }

  explicit Story(const Finding& finding) {
    std::vector<std::string> parts;
    for (size_t index = 0; index < finding.accesses.size(); ++index) {
      const Access& access = finding.accesses[index];
      std::string& part = parts.emplace_back(mention(access_phrase(finding, index), access.stack()));
      if (access.by != Access::By::kernel) continue;
      part += " in kernel " + escaped(brief(access.kernel));
      if (!access.on_host.empty()) part += ", " + mention("launched here", access.on_host);
    }
    if (finding.use) parts.push_back(mention(use_phrase(*finding.use), finding.use->stack));
    message = escaped(headline(finding)) + (parts.empty() ? "." : format(": {}.", join(parts, "; ")));
    message[0] = std::toupper(static_cast<unsigned char>(message[0]));
    if (!finding.detail.empty())
      message += format(" {}{}", escaped(finding.detail), finding.detail.ends_with('.') ? "" : ".");
    // The address itself differs from run to run.
    if (!finding.address.empty()) message += format(" The address is {}.", escaped(position_in_memory(finding)));
    if (!finding.memory) return;
    for (const auto& [phrase, stack] :
         {std::pair{"allocated here", &finding.memory->allocated_at}, {"freed here", &finding.memory->freed_at}}) {
      if (!stack->empty()) message += format(" The memory was {}.", mention(phrase, *stack));
    }
  }

  std::string message;
  Report related = Report::array(), stacks = Report::array();
};

// It has no line numbers, so that it lasts while the code around it changes.
std::string fingerprint(const Finding& finding) {
  const auto identity = [](const Frame* frame, const std::string& otherwise) {
    if (!frame) return short_name(otherwise);
    return format("{} {} {}", from_root(frame->path), short_name(frame->function),
                  source_line(frame->path, frame->line));
  };
  std::vector<std::string> sides;
  for (const Access& access : finding.accesses) sides.push_back(identity(access.own_line(), access.kernel));
  if (finding.is_leak()) sides.push_back(identity(finding.own_line(), ""));
  std::ranges::sort(sides);
  uint64_t hash = 0xcbf29ce484222325;  // FNV-1a, since std::hash may differ between builds
  for (const unsigned char c : format("{}\n{}", finding.kind->name, join(sides, "\n")))
    hash = (hash ^ c) * 0x100000001b3;
  return format("{:016x}", hash);
}

// Which access of a race came first is chance, and the result must not move from line to line between runs.
Finding in_fixed_order(Finding finding) {
  const auto rank = [](const Access& access) {
    const Frame* line = access.own_line();
    return std::tuple(!line, line ? line->path : "", line ? line->line : 0);
  };
  if (finding.kind->name == "race") std::ranges::stable_sort(finding.accesses, {}, rank);
  return finding;
}

Report result(const Finding& finding, const std::string& program, const std::string& fingerprint) {
  std::error_code missing;
  const fs::path binary = fs::canonical(program, missing);
  const Frame in_program = {.line = 1, .path = missing ? program : binary.string()};
  const Frame* line = primary_line(finding);
  const Story story(finding);
  return {{"ruleId", finding.kind->name},
          {"ruleIndex", finding.kind - kKinds},
          {"level", name_of(finding.severity)},
          {"message", with_text(story.message)},
          {"locations", Report::array({location(line ? *line : in_program)})},
          {"relatedLocations", story.related},
          {"stacks", story.stacks},
          {"occurrenceCount", std::max<uint64_t>(finding.count, 1)},
          {"partialFingerprints", {{"coxaCause/v1", fingerprint}}}};
}

Report results(const std::vector<Group>& groups, const std::string& program) {
  // By their lines, so that those with one fingerprint are numbered alike in every run.
  std::multimap<std::vector<std::pair<std::string, uint32_t>>, Finding> sorted;
  for (const Group& group : groups) {
    Finding finding = in_fixed_order(group.first);
    decltype(sorted)::key_type lines;
    if (const Frame* line = primary_line(finding)) lines.emplace_back(line->path, line->line);
    for (const Access& access : finding.accesses) {
      for (const Frame& frame : access.in_kernel) {
        if (frame.is_own) lines.emplace_back(frame.path, frame.line);
      }
    }
    sorted.emplace(std::move(lines), std::move(finding));
  }
  Report all = Report::array();
  std::map<std::string, size_t> seen;
  for (const auto& [lines, finding] : sorted) {
    const std::string print = fingerprint(finding);
    all.push_back(result(finding, program, format("{}:{}", print, ++seen[print])));
  }
  return all;
}

Report rules() {
  Report all = Report::array();
  for (const Kind& kind : kKinds) {
    std::string title(kind.title);
    title[0] = std::toupper(title[0]);
    all.push_back({{"id", kind.name},
                   {"shortDescription", with_text(title)},
                   {"fullDescription", with_text(kind.meaning)},
                   {"help", with_text(format("{} {}", kind.meaning, kind.remedy))},
                   {"defaultConfiguration", {{"level", name_of(kind.severity)}}}});
  }
  return all;
}

}  // namespace

Report as_sarif(const Findings& findings, const std::string& program) {
  const std::string root = source_root() + (source_root().ends_with('/') ? "" : "/");
  const Report driver = {{"name", "Coxa"}, {"semanticVersion", COXA_VERSION}, {"rules", rules()}};
  const Report invocation = {{"executionSuccessful", findings.checked_anything()}};
  const Report run = {{"tool", {{"driver", driver}}},
                      {"invocations", Report::array({invocation})},
                      {"originalUriBaseIds", {{kRootName, {{"uri", "file://" + percent_encoded(root)}}}}},
                      {"results", results(findings.groups(), program)}};
  return {{"$schema", "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"},
          {"version", "2.1.0"},
          {"runs", Report::array({run})}};
}

}  // namespace coxa::tools
