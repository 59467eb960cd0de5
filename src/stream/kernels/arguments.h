// What the host passes to the built-in kernels. Device code includes this too, so it includes nothing.
#pragma once

namespace coxa::kernels {

using U32 = __UINT32_TYPE__;
using U64 = __UINT64_TYPE__;

constexpr U32 kBlockThreads = 64;
constexpr U32 kVectorBytes = 16;

struct Rows {
  U64 start, pitch, slice;
};

// Block (x, y, z) does tile x of a few rows of slice z. Each of those rows has 2^lane_bits threads.
struct Transfer {
  Rows to, from;
  U64 width;
  U32 height;
  U32 tile_bytes;
  U32 lane_bits;
  U32 pattern;  // of a fill
};

// The conditions, on the word after masking: at least `value`; equal to it; shares a set bit with it; a bit is clear
// in both; at most `value`; not equal to it.
enum class WordAction : U32 {
  wait_at_least,
  wait_equal,
  wait_and,
  wait_nor,
  wait_at_most,
  wait_unequal,
  write,
  add,
  subtract,
  read,  // into the word at the address `value`
};

constexpr bool is_met(WordAction condition, U64 word, U64 value, U64 mask) {
  switch (condition) {
    case WordAction::wait_at_least:
      return (word & mask) >= value;
    case WordAction::wait_equal:
      return (word & mask) == value;
    case WordAction::wait_at_most:
      return (word & mask) <= value;
    case WordAction::wait_unequal:
      return (word & mask) != value;
    case WordAction::wait_and:
      return (word & mask & value) != 0;
    default:
      return (~(word | value) & mask) != 0;
  }
}

struct Word {
  U64 address, value, mask;
  WordAction action;
  U32 bytes;
};

}  // namespace coxa::kernels
