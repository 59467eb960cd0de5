#include "coxa/check/text_report.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "coxa/check/source_files.h"
#include "coxa/check/wording.h"
#include "coxa/names.h"
#include "coxa/terminal.h"

namespace coxa::tools {
namespace {

// What the first line loses to the prefix that every message has.
constexpr size_t kPrefixColumns = std::string_view("coxa: ").size();
constexpr std::string_view kFrameIndent = "      ";

// The library's or HIP's function that the user's line calls. Empty if the line itself is the innermost.
std::string callee(const Stack& stack) {
  const Frame* own = first_own(stack);
  if (own) return own == stack.data() ? "" : own[-1].function;
  return !stack.empty() && stack.front().file.empty() ? stack.front().function : "";
}

// One finding's lines. A brief page shows up to `depth` frames of each stack; with no depth, nothing is left out.
class Page {
 public:
  Page(const Finding& finding, std::optional<size_t> depth);

  size_t height() const { return lines_.size(); }
  std::string text() const { return join(lines_, "\n") + '\n'; }

 private:
  void add_access(size_t index);
  void add_use(const Finding::Use& use);
  void add_memory();
  void add_kernel_stack(const Stack& stack);
  void add_host_stack(std::string_view verb, const Stack& stack, bool with_source);
  void add_frames(const Stack& stack, bool with_source, std::string_view after_first_own = "");
  void add_source(const Frame& frame);
  void add_prose(const std::string& text);
  void add_line(std::string_view fixed, std::string_view first, std::string_view joint = "",
                std::string_view second = "");

  std::string name(const std::string& full) const { return depth_ ? short_name(full) : full; }

  const Finding& finding_;
  const std::optional<size_t> depth_;
  std::vector<std::string> lines_;
};

Page::Page(const Finding& finding, std::optional<size_t> depth) : finding_(finding), depth_(depth) {
  const Frame* own = finding.own_line();
  add_line(format("{}: {}{}", name_of(finding.severity), headline(finding), own ? " at " : ""),
           own ? own->place() : "");
  for (size_t index = 0; index < finding.accesses.size(); ++index) add_access(index);
  if (finding.use) add_use(*finding.use);
  add_prose(finding.detail);
  add_memory();
}

// If the line is too long, `first` and `second` give way.
void Page::add_line(std::string_view fixed, std::string_view first, std::string_view joint, std::string_view second) {
  const std::string start = printable(fixed);
  std::string one = printable(first), other = printable(second);
  if (one.empty() || other.empty()) joint = "";
  const size_t width = depth_ ? kScreenColumns - (lines_.empty() ? kPrefixColumns : 0) : SIZE_MAX;
  const size_t room = width - std::min(width, columns(start) + joint.size());
  other = cut_middle(other, std::max(room / 2, room - std::min(room, columns(one))));
  one = cut_middle(one, room - std::min(room, columns(other)));
  lines_.push_back(cut_end(format("{}{}{}{}", start, one, joint, other), width));
}

void Page::add_prose(const std::string& text) {
  constexpr size_t kMostLines = 3, kRoom = kScreenColumns - 2;
  std::vector<std::string> wrapped = wrap(printable(text), depth_ ? kRoom : SIZE_MAX);
  if (wrapped.size() > kMostLines) {
    wrapped[kMostLines - 1] = cut_end(format("{} {}", wrapped[kMostLines - 1], wrapped[kMostLines]), kRoom);
    wrapped.resize(kMostLines);
  }
  for (const std::string& line : wrapped) lines_.push_back("  " + line);
}

void Page::add_source(const Frame& frame) {
  const std::string text = source_line(frame.path, frame.line);
  if (text.empty()) return;
  lines_.push_back(cut_end(format("{}  | {}", kFrameIndent, printable(text)), depth_ ? kScreenColumns : SIZE_MAX));
}

// A brief page has the first few of the user's frames. Where there is none, it has the first few that have a place.
void Page::add_frames(const Stack& stack, bool with_source, std::string_view after_first_own) {
  const Frame* own = first_own(stack);
  std::set<std::string> places;
  for (const Frame& frame : stack) {
    const bool is_wanted = own ? frame.is_own : !frame.file.empty();
    if (depth_ && (!is_wanted || places.size() == *depth_ || !places.insert(frame.place()).second)) continue;
    add_line(kFrameIndent, frame.place(), " in ", name(frame.function));
    if (&frame != own) continue;
    if (with_source) add_source(frame);
    if (!after_first_own.empty()) add_line(format("{}  which calls ", kFrameIndent), after_first_own);
  }
}

void Page::add_kernel_stack(const Stack& stack) {
  const Frame* own = first_own(stack);
  if (!depth_ || stack.empty()) return add_frames(stack, true);
  if (own && own != stack.data())
    return add_frames(stack, true,
                      format("{} ({})", name(callee(stack)), counted(own - stack.data(), "library frame")));
  if (own || stack.front().line == 0) return add_frames(stack, true);
  add_line(format("{}{}, down to ", kFrameIndent, counted(stack.size(), "library frame")), stack.front().place(),
           " in ", name(stack.front().function));
}

void Page::add_host_stack(std::string_view verb, const Stack& stack, bool with_source) {
  if (stack.empty()) return;
  const std::string function = depth_ ? name(callee(stack)) : "";
  add_line(format("    {} by{}", verb, function.empty() ? "" : " "), function);
  add_frames(stack, with_source);
}

void Page::add_access(size_t index) {
  const Access& access = finding_.accesses[index];
  const std::string phrase = "  " + access_phrase(finding_, index);
  if (access.by != Access::By::kernel) {
    const std::string function = depth_ ? name(callee(access.on_host)) : "";
    add_line(phrase + (function.empty() ? "" : ", in "), function);
    return add_frames(access.on_host, true);
  }
  const auto same_launch = [&](size_t other) {
    return other < finding_.accesses.size() && access.operation &&
           access.operation == finding_.accesses[other].operation;
  };
  if (depth_ && index != 0 && same_launch(index - 1)) {
    add_line(phrase, "");
  } else {
    add_line(phrase + " in kernel ", name(access.kernel));
  }
  add_kernel_stack(access.in_kernel);
  if (same_launch(index + 1)) return;
  // Where the kernel is all a library's, the user's line is the one that launched it.
  const bool leads = !first_own(access.in_kernel) ||
                     (index != 0 && same_launch(index - 1) && !first_own(finding_.accesses[index - 1].in_kernel));
  add_host_stack("launched", access.on_host, leads);
}

void Page::add_use(const Finding::Use& use) {
  const auto shown = [](const Stack& stack) {
    return first_own(stack) || stack.empty() ? first_own(stack) : stack.data();
  };
  const Frame *frame = shown(use.stack), *load = shown(finding_.accesses.front().in_kernel);
  if (!depth_) {
    add_line("  " + use_phrase(use), "");
    add_frames(use.stack, true);
  } else if (frame && (!load || frame->place() != load->place())) {
    add_line(format("  {} at ", use_phrase(use)), frame->place(), " in ", name(frame->function));
    if (frame->is_own) add_source(*frame);
  }
}

void Page::add_memory() {
  if (!finding_.address.empty()) add_line("  ", format("{} is {}", finding_.address, position_in_memory(finding_)));
  if (!finding_.memory) return;
  add_host_stack("allocated", finding_.memory->allocated_at, finding_.is_leak());
  add_host_stack("freed", finding_.memory->freed_at, false);
}

}  // namespace

std::string describe_briefly(const Finding& finding) {
  constexpr size_t kDeepest = 3;
  for (size_t depth = kDeepest;; --depth) {
    const Page page(finding, depth);
    if (page.height() < kScreenLines || depth == 1) return page.text();
  }
}

std::string describe_in_full(const Finding& finding) { return Page(finding, std::nullopt).text(); }

}  // namespace coxa::tools
