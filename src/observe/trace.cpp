// Writes the log from which `coxa trace` draws its timeline.
//
// Each operation is timed between two markers, and has a number. So has a link, which stands for all the work that the
// numbers in it stand for. A frontier is then one number, where zero stands for no work.
#include "base/trace.h"

#include <fcntl.h>
#include <unistd.h>

#include <charconv>
#include <cstring>
#include <unordered_map>

#include "base/log.h"
#include "observe/caller.h"
#include "observe/observe.h"
#include "observe/stopwatch.h"

namespace coxa::observe {
namespace {

int log_file() {
  static const int file = [] {
    const char* path = std::getenv(trace::kLogVariable);
    const int opened = path && *path ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
    if (path && *path && opened < 0)
      report("cannot open the trace's log, {}: {}", in_quotes(path), std::strerror(errno));
    return opened;
  }();
  return file;
}

void add_field(std::string& lines, uint64_t number) {
  char digits[20];
  lines.append(digits, std::to_chars(digits, std::end(digits), number).ptr);
}
void add_field(std::string& lines, std::string_view text) {
  for (size_t stop = 0; (stop = std::min(text.find('\t'), text.find('\n'))) != text.npos; text.remove_prefix(stop + 1))
    lines.append(text.substr(0, stop)) += ' ';
  lines += text;
}

void add_line(std::string& lines, const char* kind, const auto&... fields) {
  add_field(lines.append(kind) += '\t', caller().process);
  (add_field(lines += '\t', fields), ...);
  lines += '\n';
}

// One write keeps the lines of several threads and processes apart.
void append(const std::string& lines) {
  while (write(log_file(), lines.data(), lines.size()) < 0 && errno == EINTR) {
  }
}

struct Label {
  const char* kind;
  std::string symbol, detail;
};

Label label(const Launch& launch) {
  const Extent3 &blocks = launch.blocks, &block = launch.block;
  return {"kernel", launch.function->info.name,
          format("{}x{}x{} blocks of {}x{}x{}", blocks[0], blocks[1], blocks[2], block[0], block[1], block[2])};
}
Label label(const Copy& copy) {
  return {"copy", "copy", format("{} bytes from {:#x} to {:#x}", copy.box.bytes(), copy.from.start(), copy.to.start())};
}
Label label(const Fill& fill) {
  return {"fill", "fill", format("{} bytes at {:#x}", fill.box.bytes(), fill.to.start())};
}
Label label(const HostCall&) { return {"other", "host function", ""}; }
Label label(const MemoryWord& word) {
  return {"other", word.waits() ? "wait for a value" : "write a value", format("at {}", word.address)};
}

struct Work {
  Label label;
  uint64_t device = 0, stream = 0, thread = 0, queued = 0;
  uint64_t number = 0, after = 0;
};

class TraceObserver final : public Observer {
 public:
  // The timeline shows what orders work on the devices, and not the host's waits.
  void order(const Frontier& before, const Frontier& after) override {
    if (&before == &Frontier::host() || &after == &Frontier::host()) return;
    const std::scoped_lock lock(mutex_);
    const uint64_t theirs = numbers_[&before];
    uint64_t& own = numbers_[&after];
    if (theirs == 0 || theirs == own) return;
    if (own != 0) add_line(unwritten_, "link", ++last_number_, own, theirs);
    own = own == 0 ? theirs : last_number_;
  }

  void forget(const Frontier& frontier) override {
    const std::scoped_lock lock(mutex_);
    numbers_.erase(&frontier);
  }

  void task(const Frontier& frontier, const Frontier& task) override { order(frontier, task); }

  void begin_operation(const Frontier&, Timeline& timeline, const Operation& operation) override {
    stopwatch_.begin(timeline, {.label = std::visit([](const auto& each) { return label(each); }, operation),
                                .device = static_cast<uint64_t>(timeline.device().index),
                                .stream = timeline.id(),
                                .thread = static_cast<uint64_t>(caller().thread),
                                .queued = trace::now()});
  }

  void end_operation(const Frontier& frontier, Timeline& timeline) override {
    stopwatch_.end(timeline, [&](Work& work) {
      const std::scoped_lock lock(mutex_);
      work.number = ++last_number_;
      work.after = std::exchange(numbers_[&frontier], work.number);
    });
  }

  // Keeps them for the next write. False in a forked child.
  bool hold(const std::string& lines) {
    if (caller().process != process_) return false;
    const std::scoped_lock lock(mutex_);
    unwritten_ += lines;
    return true;
  }

  // Adds the lines that are held, for links too, and those for the work that has finished. A forked child has none.
  void add_lines(std::string& lines) {
    if (caller().process != process_) return;
    for (const auto& [work, start, end] : stopwatch_.take_finished()) {
      add_line(lines, "work", work.number, work.after, start->time() + clock_offset_, end->time() + clock_offset_,
               work.thread, work.queued, work.device, work.stream, work.label.kind, work.label.symbol,
               work.label.detail);
    }
    const std::scoped_lock lock(mutex_);
    lines.insert(0, unwritten_);
    unwritten_.clear();
  }

 private:
  const pid_t process_ = getpid();
  const uint64_t clock_offset_ = trace::now() - hsa::Signal::now();
  Stopwatch<Work> stopwatch_;
  std::mutex mutex_;
  uint64_t last_number_ = 0;
  std::unordered_map<const Frontier*, uint64_t> numbers_;
  std::string unwritten_;
};

constinit std::atomic<TraceObserver*> instance = nullptr;

}  // namespace

bool is_tracing() { return log_file() >= 0; }

Observer* make_trace_observer() {
  instance = new TraceObserver;
  std::atexit([] {
    std::string lines;
    instance.load()->add_lines(lines);
    append(lines);
  });
  return instance;
}

void trace_call(const char* name, std::string_view arguments, const char* result, uint64_t start) {
  constexpr size_t kUsualLength = 1000;
  std::string lines;
  lines.reserve(kUsualLength);
  add_line(lines, "call", caller().thread, start, trace::now(), name, result, arguments);
  // The compiler puts two such calls just before each launch, so one write serves for all three.
  if (instance && std::string_view(name).ends_with("CallConfiguration") && instance.load()->hold(lines)) return;
  if (instance) instance.load()->add_lines(lines);
  append(lines);
}

}  // namespace coxa::observe
