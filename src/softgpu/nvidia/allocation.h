// A piece of a card's memory.
#pragma once

#include <map>
#include <memory>

#include "softgpu/nvidia/card.h"
#include "softgpu/nvidia/window.h"

namespace coxa::nvidia {

// It is whole pages of the card's, so its first byte may be some way into them. One thread at a time may call.
class Allocation {
 public:
  // To be mapped at addresses that lie `skew` bytes into a page.
  static Result<std::shared_ptr<Allocation>> make(Card& card, uint64_t size, uint64_t skew);
  // From descriptor() of another process.
  static Result<std::shared_ptr<Allocation>> adopt(Card& card, uint64_t size, uint64_t skew, int process,
                                                   int descriptor);

  Allocation(Card& card, uint64_t handle, uint64_t size, uint64_t skew)
      : card(card), skew(skew), handle_(handle), size_(size) {}
  ~Allocation();
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;

  Card& card;
  const uint64_t skew;

  // These count: several GPUs may map it at one address.
  Status map(const Window& window, uint64_t address, const Card& user);
  void unmap(uint64_t address);

  // It stays ours.
  Result<int> descriptor();

 private:
  const uint64_t handle_, size_;
  int descriptor_ = -1;
  std::map<uint64_t, uint32_t> mappings_;
};

}  // namespace coxa::nvidia
