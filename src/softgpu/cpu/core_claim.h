// Linux leaves two busy threads on one core while a third, which only yields as it waits for them, has another to
// itself.
#pragma once

namespace coxa::cpu {

// Says that the calling thread runs workgroups on its core, for as long as this lives.
class CoreClaim {
 public:
  // If `may_move` and another has claimed that core, the thread first goes to one that nobody has. It is not pinned
  // there.
  explicit CoreClaim(bool may_move);
  ~CoreClaim();
  CoreClaim(const CoreClaim&) = delete;
  CoreClaim& operator=(const CoreClaim&) = delete;

 private:
  int core_;
};

}  // namespace coxa::cpu
