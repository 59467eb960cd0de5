// Writes the log from which `coxa trace` draws its timeline.
//
// Each operation is timed between two markers, and has a number. So has a link, which stands for all the work that the
// numbers in it stand for. A frontier is then one number, where zero stands for no work.
#include "base/trace.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <nlohmann/json.hpp>

#include "base/log.h"
#include "observe/observe.h"
#include "observe/stopwatch.h"

namespace coxa::observe {
namespace {

using Json = nlohmann::json;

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

std::string line_of(Json entry) {
  entry["process"] = getpid();
  return entry.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

// One write keeps the lines of several threads and processes apart.
void append(const std::string& lines) {
  while (write(log_file(), lines.data(), lines.size()) < 0 && errno == EINTR) {
  }
}

Json label(const char* kind, const std::string& name, const std::string& detail) {
  return {{"kind", kind}, {"name", name}, {"detail", detail}};
}
Json label(const Launch& launch) {
  const auto shape = [](const Extent3& extent) { return format("{}x{}x{}", extent[0], extent[1], extent[2]); };
  return label("kernel", demangle(launch.function->info.name),
               format("{} blocks of {}", shape(launch.blocks), shape(launch.block)));
}
Json label(const Copy& copy) {
  return label("copy", "copy",
               format("{} bytes from {:#x} to {:#x}", copy.box.bytes(), copy.from.start(), copy.to.start()));
}
Json label(const Fill& fill) {
  return label("fill", "fill", format("{} bytes at {:#x}", fill.box.bytes(), fill.to.start()));
}
Json label(const HostCall&) { return label("other", "host function", ""); }
Json label(const MemoryWord& word) {
  return label("other", word.waits() ? "wait for a value" : "write a value", format("at {}", word.address));
}

class TraceObserver final : public Observer {
 public:
  // The timeline shows what orders work on the devices, and not the host's waits.
  void order(const Frontier& before, const Frontier& after) override {
    if (&before == &Frontier::host() || &after == &Frontier::host()) return;
    const std::scoped_lock lock(mutex_);
    const uint64_t theirs = numbers_[&before];
    uint64_t& own = numbers_[&after];
    if (theirs == 0 || theirs == own) return;
    if (own != 0) unwritten_ += line_of({{"link", ++last_number_}, {"after", Json::array({own, theirs})}});
    own = own == 0 ? theirs : last_number_;
  }

  void forget(const Frontier& frontier) override {
    const std::scoped_lock lock(mutex_);
    numbers_.erase(&frontier);
  }

  void task(const Frontier& frontier, const Frontier& task) override { order(frontier, task); }

  void begin_operation(const Frontier&, Timeline& timeline, const Operation& operation) override {
    Json entry = std::visit([](const auto& each) { return label(each); }, operation);
    entry.update({{"device", timeline.device().index},
                  {"stream", timeline.id()},
                  {"thread", gettid()},
                  {"queued", trace::now()}});
    stopwatch_.begin(timeline, std::move(entry));
  }

  void end_operation(const Frontier& frontier, Timeline& timeline) override {
    stopwatch_.end(timeline, [&](Json& entry) {
      const std::scoped_lock lock(mutex_);
      entry["after"] = Json::array({std::exchange(numbers_[&frontier], ++last_number_)});
      entry["work"] = last_number_;
    });
  }

  // The lines for the links so far, and for the work that has finished. A forked child has none.
  std::string take_lines() {
    if (getpid() != process_) return "";
    std::string lines;
    for (auto& [entry, start, end] : stopwatch_.take_finished()) {
      entry.update({{"start", start->time() + clock_offset_}, {"end", end->time() + clock_offset_}});
      lines += line_of(std::move(entry));
    }
    const std::scoped_lock lock(mutex_);
    return std::exchange(unwritten_, "") + lines;
  }

 private:
  const pid_t process_ = getpid();
  const uint64_t clock_offset_ = trace::now() - hsa::Signal::now();
  Stopwatch<Json> stopwatch_;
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
  std::atexit([] { append(instance.load()->take_lines()); });
  return instance;
}

void trace_call(const char* name, std::string_view arguments, const char* result, uint64_t start) {
  const std::string call = line_of({{"call", name},
                                    {"arguments", arguments},
                                    {"result", result},
                                    {"thread", gettid()},
                                    {"start", start},
                                    {"end", trace::now()}});
  append(instance ? call + instance.load()->take_lines() : call);
}

}  // namespace coxa::observe
