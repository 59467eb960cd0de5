// Turns the runtime's trace log (see base/trace.h) into events of Chrome's trace format.
#pragma once

#include <map>
#include <ostream>
#include <set>

#include "coxa/output.h"

namespace coxa::tools {

class Timeline {
 public:
  explicit Timeline(std::ostream& file);

  // Takes one line of the log.
  void add(const std::string& line);
  // Draws the dependencies and ends the file. Returns the calls and the work, summed by name.
  Report finish();

 private:
  struct Position {
    uint64_t process = 0, track = 0, time = 0;
  };
  using Number = std::pair<uint64_t, uint64_t>;  // a process, and a number of its log
  // By track, where the last of some work is.
  using Latest = std::map<uint64_t, Position>;
  struct Node {
    std::vector<uint64_t> after;
    std::optional<Position> work;  // a link has none
    std::optional<Latest> latest;
  };
  struct Total {
    uint64_t count = 0, nanoseconds = 0;
  };

  void add_call(const Report& entry);
  void add_work(const Report& entry);
  Latest latest(Number number);

  void emit(const std::string& fields, const Position& position);
  void emit_slice(const Report& entry, const std::string& kind, const Report& name, uint64_t track, const Report& args);
  void emit_arrow(const char* kind, const Position& from, const Position& to);
  void name_track(const Position& position, const std::string& name);

  std::ostream& file_;
  const uint64_t origin_;
  uint64_t events_ = 0;
  std::set<Number> named_tracks_;
  std::map<Number, Node> nodes_;
  std::map<std::string, Total> calls_, work_;
};

}  // namespace coxa::tools
