#include "softgpu/check/edge_reads.h"

#include <algorithm>
#include <utility>

namespace coxa::check {

void EdgeReads::begin() {
  written_ = {};
  reads_.clear();
}

void EdgeReads::note_write(const Moment& moment, const Footprint& print) {
  Written& own = written_[moment.stamp.wave % kWavesPerGroup];
  const uint32_t begin = print.begin(), end = begin + print.extent();
  own = own.barrier_time == moment.barrier_time
            ? Written{moment.barrier_time, std::min(own.begin, begin), std::max(own.end, end)}
            : Written{moment.barrier_time, begin, end};
}

EdgeReads::Read* EdgeReads::find(const Stamp& load, uint64_t address) {
  const auto found = std::ranges::find_if(reads_, [&](const Read& read) {
    return read.site == load.site && read.wave == load.wave && address - read.address < read.bytes;
  });
  return found != reads_.end() ? &*found : nullptr;
}

uint64_t EdgeReads::add(const Stamp& load, const Reach& reach, const Written& own) {
  const Footprint& print = *reach.footprint();
  uint64_t lanes = 0;
  cpu::for_each_lane(reach.lanes(), [&](uint32_t lane) {
    const uint64_t address = reach.address(lane);
    if (const uint32_t offset = address; offset >= own.begin && offset + print.bytes <= own.end) return;
    if (!find(load, address) && reads_.size() < kMostReads)
      reads_.push_back({load.site, load.wave, address, print.bytes});
    if (const Read* read = find(load, address); read && !read->used) lanes |= uint64_t{1} << lane;
  });
  return lanes;
}

bool EdgeReads::hold(const Finding& race) {
  Read* read = race.access.writes != race.earlier.writes ? find(race.load().stamp, race.address) : nullptr;
  if (!read || read->used) return false;
  read->race = race;
  return true;
}

std::vector<Finding> EdgeReads::note_use() {
  std::vector<Finding> races;
  for (Read& read : reads_)
    if (!std::exchange(read.used, true) && read.race) races.push_back(*read.race);
  return races;
}

}  // namespace coxa::check
