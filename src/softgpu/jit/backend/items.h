// Moves a slice of lanes between vectors and items in memory.
#pragma once

#include <map>
#include <vector>

#include "softgpu/jit/abi.h"
#include "softgpu/jit/backend/builder.h"

namespace coxa::jit {

// Items in memory, laid out as `layout` says but for the two strides.
struct View {
  Layout layout;
  Value address;
  Value piece_stride;
  Value plane_stride;
};

// No byte is touched that lies before a piece's first item or after its last, and none is written between items.
class Items {
 public:
  // For `width` lanes from `first` on, of a wave of `lanes`.
  Items(Builder& builder, uint32_t lanes, Value first, uint32_t width)
      : b_(builder), lanes_(lanes), first_(first), width_(width) {}

  // That word of each item, and the next if `wide`.
  Value read(const View& view, uint32_t word, bool wide);

  // An item is made of a lane of each part. Only items that lie side by side can take a mask, which may be null. If the
  // memory is `unshared`, the lanes outside the mask may be written with what they hold.
  void write(const View& view, std::vector<Value> parts, Value mask, bool unshared);

 private:
  Value address_of_lane(const View& view, uint32_t lane);
  Value read_run(Value address, uint32_t stride, uint32_t room, uint32_t skip, uint32_t element, uint32_t lanes);
  std::vector<Value> read_chunks(Value address, Layout layout, uint32_t element, uint32_t lanes);
  std::vector<Value> transpose(std::vector<Value> rows, uint32_t element);
  void write_run(Value run, Value address, Value mask, bool unshared);
  void write_apart(Value address, Layout layout, std::vector<Value> parts);

  Builder& b_;
  const uint32_t lanes_;
  const Value first_;
  const uint32_t width_;
  std::map<std::tuple<Value, uint32_t, uint32_t>, std::vector<Value>> chunks_;  // by view, first lane and element
};

}  // namespace coxa::jit
