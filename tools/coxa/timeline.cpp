#include "coxa/timeline.h"

#include <algorithm>

#include "base/text.h"
#include "base/trace.h"

namespace coxa::tools {
namespace {

// Streams' tracks are numbered above any thread's.
constexpr uint64_t kFirstStreamTrack = 1 << 23;

double microseconds(int64_t nanoseconds) { return static_cast<double>(nanoseconds) / 1e3; }

uint64_t duration(const Report& entry) {
  return std::max<int64_t>(entry["end"].get<int64_t>() - entry["start"].get<int64_t>(), 1);
}

}  // namespace

Timeline::Timeline(std::ostream& file) : file_(file), origin_(trace::now()) { file_ << R"({"traceEvents":[)"; }

void Timeline::emit(const std::string& fields, const Position& position) {
  file_ << format(R"({}{{{},"pid":{},"tid":{},"ts":{:.3f}}})", events_++ ? ",\n" : "\n", fields, position.process,
                  position.track, microseconds(position.time - origin_));
}

void Timeline::emit_slice(const Report& entry, const std::string& kind, const Report& name, uint64_t track,
                          const Report& args) {
  emit(format(R"("ph":"X","cat":"{}","name":{},"dur":{:.3f},"args":{})", kind, name.dump(),
              microseconds(duration(entry)), args.dump()),
       {entry["process"], track, entry["start"]});
  Total& total = (entry.contains("call") ? calls_ : work_)[name];
  ++total.count;
  total.nanoseconds += duration(entry);
}

void Timeline::emit_arrow(const char* kind, const Position& from, const Position& to) {
  const std::string shared = format(R"("cat":"{0}","name":"{0}","id":{1})", kind, events_);
  emit(shared + R"(,"ph":"s")", from);
  emit(shared + R"(,"ph":"f","bp":"e")", to);
}

void Timeline::name_track(const Position& position, const std::string& name) {
  if (named_tracks_.emplace(position.process, position.track).second)
    emit(format(R"("ph":"M","name":"thread_name","args":{{"name":"{}"}})", name), position);
}

void Timeline::add(const std::string& line) {
  const Report entry = Report::parse(line, nullptr, false);
  if (!entry.is_object()) return;  // cut short by the end of its process
  if (entry.contains("call")) add_call(entry);
  if (entry.contains("work")) add_work(entry);
  if (entry.contains("link")) entry["after"].get_to(nodes_[{entry["process"], entry["link"]}].after);
}

void Timeline::add_call(const Report& entry) {
  name_track({entry["process"], entry["thread"], entry["start"]}, "HIP calls");
  emit_slice(entry, "call", entry["call"], entry["thread"],
             {{"arguments", entry["arguments"]}, {"result", entry["result"]}});
}

void Timeline::add_work(const Report& entry) {
  const uint64_t stream = entry["stream"];
  const Position start = {entry["process"], kFirstStreamTrack + stream, entry["start"]};
  name_track(start, format("GPU {} stream {}", entry["device"].get<int>(), stream));
  emit_slice(entry, entry["kind"], entry["name"], start.track, {{"detail", entry["detail"]}});
  const Position middle = {start.process, start.track, start.time + duration(entry) / 2};
  emit_arrow("queues", {start.process, entry["thread"], entry["queued"]}, middle);
  nodes_[{start.process, entry["work"]}] = {entry["after"], middle, Latest{{start.track, middle}}};
}

// Chains of links are as long as the program, so this keeps its own stack.
Timeline::Latest Timeline::latest(Number wanted) {
  for (std::vector<Number> stack = {wanted}; !stack.empty();) {
    Node& node = nodes_[stack.back()];
    const size_t depth = stack.size();
    if (!node.latest) {
      for (const uint64_t number : node.after) {
        if (!nodes_[{wanted.first, number}].latest) stack.emplace_back(wanted.first, number);
      }
      if (stack.size() != depth) continue;
      Latest merged;
      for (const uint64_t number : node.after) {
        for (const auto& [track, position] : *nodes_[{wanted.first, number}].latest) {
          if (merged[track].time < position.time) merged[track] = position;
        }
      }
      node.latest = std::move(merged);
    }
    stack.pop_back();
  }
  return *nodes_[wanted].latest;
}

Report Timeline::finish() {
  // An arrow adds nothing if the track has one already from the same work or from later work.
  std::map<std::array<uint64_t, 3>, uint64_t> drawn;
  for (const auto& [number, node] : nodes_) {
    if (!node.work) continue;
    for (const auto& [track, from] : latest({number.first, node.after.front()})) {
      uint64_t& known = drawn[{number.first, track, node.work->track}];
      if (track == node.work->track || from.time <= known) continue;
      known = from.time;
      emit_arrow("precedes", from, *node.work);
    }
  }
  file_ << "\n]}\n";

  const auto listed = [](const std::map<std::string, Total>& totals) {
    std::multimap<uint64_t, Report, std::greater<>> sorted;
    for (const auto& [name, total] : totals) {
      sorted.emplace(total.nanoseconds,
                     Report{{"name", name}, {"count", total.count}, {"microseconds", total.nanoseconds / 1000}});
    }
    Report list = Report::array();
    for (const auto& [time, row] : sorted) list.push_back(row);
    return list;
  };
  return {{"calls", listed(calls_)}, {"work", listed(work_)}};
}

}  // namespace coxa::tools
