// Turns the runtime's trace log (see base/trace.h) into events of Chrome's trace format.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <ostream>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace coxa::tools {

class Timeline {
 public:
  struct Total {
    std::string name;
    uint64_t count = 0, nanoseconds = 0;
  };
  // Each has the longest first.
  struct Totals {
    std::vector<Total> calls, work;
  };

  explicit Timeline(std::ostream& file);

  // Takes one line of the log.
  void add(std::string_view line);
  // Draws the dependencies and ends the file.
  Totals finish();

 private:
  using Fields = std::span<const std::string_view>;
  struct Position {
    uint64_t process = 0, track = 0, time = 0;
  };
  using Number = std::pair<uint64_t, uint64_t>;  // a process, and a number of its log
  // Where the last of some work is on each track, in the order of the tracks.
  using Latest = std::vector<Position>;
  struct Node {
    std::array<uint64_t, 2> after = {};
    std::optional<Position> work;  // a link has none
    std::optional<Latest> latest;
  };
  struct Name {
    std::string json;
    Total total;
  };
  using Names = std::map<std::string, Name, std::less<>>;  // by the symbol in the log

  void add_call(Fields fields);
  void add_work(Fields fields);
  const Latest& latest(Number number);
  static const Name& count(Names& names, std::string_view symbol, uint64_t nanoseconds);
  static std::vector<Total> sum_up(const Names& names);

  void emit(const Position& position, const auto&... fields);
  void emit_arrow(std::string_view kind, const Position& from, const Position& to);
  bool is_new_track(const Position& position);
  void name_track(const Position& position, std::string_view name);

  std::ostream& file_;
  std::string unwritten_;
  const uint64_t origin_;
  uint64_t events_ = 0;
  std::set<Number> tracks_;
  std::map<Number, Node> nodes_;
  Names calls_, work_;
};

}  // namespace coxa::tools
