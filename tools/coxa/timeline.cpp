#include "coxa/timeline.h"

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "base/trace.h"
#include "coxa/output.h"

namespace coxa::tools {
namespace {

// Streams' tracks are numbered above any thread's.
constexpr uint64_t kFirstStreamTrack = 1 << 23;

uint64_t number(std::string_view field) {
  uint64_t value = 0;
  std::from_chars(field.begin(), field.end(), value);
  return value;
}

uint64_t duration(uint64_t start, uint64_t end) { return std::max<int64_t>(end - start, 1); }

// The parts of an event: JSON's own text, a number, a time in microseconds and a string.
struct Time {
  uint64_t nanoseconds;  // signed
};
struct Quoted {
  std::string_view text;
};

[[gnu::always_inline]] inline void append(std::string& json, std::string_view text) { json += text; }
void append(std::string& json, uint64_t value) {
  char digits[20];
  json.append(digits, std::to_chars(digits, std::end(digits), value).ptr);
}
void append(std::string& json, Time time) {
  const bool is_negative = static_cast<int64_t>(time.nanoseconds) < 0;
  const uint64_t size = is_negative ? -time.nanoseconds : time.nanoseconds;
  if (is_negative) json += '-';
  append(json, size / 1000);
  append(json, 1000 + size % 1000);
  json[json.size() - 4] = '.';  // in place of the 1 that kept the zeros
}
void append(std::string& json, Quoted string) {
  uint8_t special = 0;
  for (const signed char c : string.text) special |= (c < ' ') | (c == '"') | (c == '\\');
  if (special == 0) {
    (json += '"').append(string.text) += '"';
  } else {
    json += json_string(string.text);
  }
}

}  // namespace

Timeline::Timeline(std::ostream& file) : file_(file), origin_(trace::now()) { file_ << R"({"traceEvents":[)"; }

void Timeline::emit(const Position& position, const auto&... fields) {
  constexpr size_t kBytesInOneWrite = 1 << 16;
  const auto append_all = [&](const auto&... parts) { (append(unwritten_, parts), ...); };
  append_all(events_++ ? ",\n{" : "\n{", fields..., R"(,"pid":)", position.process, R"(,"tid":)", position.track,
             R"(,"ts":)", Time{position.time - origin_}, "}");
  if (unwritten_.size() < kBytesInOneWrite) return;
  file_ << unwritten_;
  unwritten_.clear();
}

void Timeline::emit_arrow(std::string_view kind, const Position& from, const Position& to) {
  const uint64_t id = events_;
  emit(from, R"("cat":")", kind, R"(","name":")", kind, R"(","id":)", id, R"(,"ph":"s")");
  emit(to, R"("cat":")", kind, R"(","name":")", kind, R"(","id":)", id, R"(,"ph":"f","bp":"e")");
}

bool Timeline::is_new_track(const Position& position) {
  return tracks_.insert({position.process, position.track}).second;
}

void Timeline::name_track(const Position& position, std::string_view name) {
  emit(position, R"("ph":"M","name":"thread_name","args":{"name":)", Quoted{name}, "}");
}

const Timeline::Name& Timeline::count(Names& names, std::string_view symbol, uint64_t nanoseconds) {
  auto known = names.find(symbol);
  if (known == names.end()) {
    const std::string name = demangle(std::string(symbol));
    known = names.emplace(symbol, Name{json_string(name), {name}}).first;
  }
  ++known->second.total.count;
  known->second.total.nanoseconds += nanoseconds;
  return known->second;
}

void Timeline::add(std::string_view line) {
  constexpr size_t kCallFields = 8, kWorkFields = 13, kLinkFields = 5;
  std::array<std::string_view, kWorkFields + 1> fields;
  size_t found = 0;
  for (size_t end = 0; end != line.npos && found < fields.size(); line.remove_prefix(end + 1)) {
    end = line.find('\t');
    fields[found++] = line.substr(0, end);
  }
  // Any other line was cut short by the end of its process.
  if (fields[0] == "call" && found == kCallFields) add_call(fields);
  if (fields[0] == "work" && found == kWorkFields) add_work(fields);
  if (fields[0] == "link" && found == kLinkFields)
    nodes_[{number(fields[1]), number(fields[2])}].after = {number(fields[3]), number(fields[4])};
}

void Timeline::add_call(Fields fields) {
  enum : uint8_t { kProcess = 1, kThread, kStart, kEnd, kName, kResult, kArguments };
  const Position start = {number(fields[kProcess]), number(fields[kThread]), number(fields[kStart])};
  const uint64_t length = duration(start.time, number(fields[kEnd]));
  if (is_new_track(start)) name_track(start, "HIP calls");
  emit(start, R"("ph":"X","cat":"call","name":)", count(calls_, fields[kName], length).json, R"(,"dur":)", Time{length},
       R"(,"args":{"arguments":)", Quoted{fields[kArguments]}, R"(,"result":)", Quoted{fields[kResult]}, "}");
}

void Timeline::add_work(Fields fields) {
  enum : uint8_t {
    kProcess = 1,
    kNumber,
    kAfter,
    kStart,
    kEnd,
    kThread,
    kQueued,
    kDevice,
    kStream,
    kKind,
    kSymbol,
    kDetail
  };
  const Position start = {number(fields[kProcess]), kFirstStreamTrack + number(fields[kStream]),
                          number(fields[kStart])};
  const uint64_t length = duration(start.time, number(fields[kEnd]));
  if (is_new_track(start)) name_track(start, format("GPU {} stream {}", fields[kDevice], fields[kStream]));
  emit(start, R"("ph":"X","cat":)", Quoted{fields[kKind]}, R"(,"name":)", count(work_, fields[kSymbol], length).json,
       R"(,"dur":)", Time{length}, R"(,"args":{"detail":)", Quoted{fields[kDetail]}, "}");
  const Position middle = {start.process, start.track, start.time + length / 2};
  emit_arrow("queues", {start.process, number(fields[kThread]), number(fields[kQueued])}, middle);
  nodes_.insert_or_assign(nodes_.end(), {start.process, number(fields[kNumber])},
                          Node{{number(fields[kAfter])}, middle, Latest{middle}});
}

// Chains of links are as long as the program, so this keeps its own stack.
const Timeline::Latest& Timeline::latest(Number wanted) {
  const std::optional<Latest>& found = nodes_[wanted].latest;
  if (found) return *found;
  for (std::vector<Number> stack = {wanted}; !stack.empty();) {
    Node& node = nodes_[stack.back()];
    const size_t depth = stack.size();
    if (!node.latest) {
      for (const uint64_t earlier : node.after) {
        if (earlier != 0 && !nodes_[{wanted.first, earlier}].latest) stack.emplace_back(wanted.first, earlier);
      }
      if (stack.size() != depth) continue;
      Latest merged;
      for (const uint64_t earlier : node.after) {
        if (earlier == 0) continue;
        const Latest& theirs = *nodes_[{wanted.first, earlier}].latest;
        merged.insert(merged.end(), theirs.begin(), theirs.end());
      }
      std::ranges::sort(merged, {}, [](const Position& each) { return std::pair(each.track, ~each.time); });
      merged.erase(std::ranges::unique(merged, {}, &Position::track).begin(), merged.end());
      node.latest = std::move(merged);
    }
    stack.pop_back();
  }
  return *found;
}

// Several symbols may have one name.
std::vector<Timeline::Total> Timeline::sum_up(const Names& names) {
  std::map<std::string, Total> by_name;
  for (const auto& [symbol, name] : names) {
    Total& total = by_name[name.total.name];
    total = {name.total.name, total.count + name.total.count, total.nanoseconds + name.total.nanoseconds};
  }
  std::vector<Total> totals;
  for (const auto& [name, total] : by_name) totals.push_back(total);
  std::ranges::stable_sort(totals, std::greater(), &Total::nanoseconds);
  return totals;
}

Timeline::Totals Timeline::finish() {
  // An arrow adds nothing if the track has one already from the same work or from later work.
  std::map<std::array<uint64_t, 3>, uint64_t> drawn;
  for (const auto& [key, node] : nodes_) {
    if (!node.work) continue;
    for (const Position& from : latest({key.first, node.after.front()})) {
      if (from.track == node.work->track) continue;
      uint64_t& known = drawn[{key.first, from.track, node.work->track}];
      if (from.time <= known) continue;
      known = from.time;
      emit_arrow("precedes", from, *node.work);
    }
  }
  file_ << unwritten_ << "\n]}\n";
  return {sum_up(calls_), sum_up(work_)};
}

}  // namespace coxa::tools
