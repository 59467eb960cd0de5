// What translated kernels and the host agree on: a launch's parameters, the mailbox, and the tables on the card.
#pragma once

#include <cstdint>

#include "softgpu/isa/ir.h"

namespace coxa::ptx {

constexpr uint32_t kWarp = 32;

// The card's memory is mapped in pages of 2 MiB, all within one window of addresses.
constexpr uint32_t kPageShift = 21;
constexpr uint64_t kPageBytes = uint64_t{1} << kPageShift;
constexpr uint32_t kWindowPages = 1 << 19;

enum Rights : uint8_t { kReadable = 1, kWritable = 2 };
constexpr uint8_t rights_of(bool writable) { return kReadable | (writable ? +kWritable : 0); }

// Addresses on the card that are all readable and writable.
struct Span {
  static constexpr uint32_t kUnitShift = 16;  // 32 bits of units tell all of a process's addresses apart

  uint64_t begin = uint64_t{1} << 62, end = begin;
  uint32_t first_unit = 0, units = 0;  // the same, rounded outwards, for a shorter test
};

// The only parameter of a kernel. It is cut short after the last of the arguments.
struct Launch {
  static constexpr uint32_t kMostSpans = 16;
  static constexpr uint32_t kMostArgumentBytes = 3584;  // the rest are read from where the packet points

  uint64_t state;  // the address of the State
  uint64_t argument_address, packet_address, queue_address, id;
  uint32_t first_page;  // of the window
  uint32_t serial;      // by which the host knows the launch; never zero
  uint32_t epoch;       // a HostRange that was learned in an earlier one may have gone
  uint32_t lds_bytes, private_bytes, argument_bytes;
  uint32_t grid[3], workgroups[3];
  Span spans[kMostSpans];  // around the pointers among the arguments
  alignas(16) uint8_t arguments[kMostArgumentBytes];
};

// What a thread wants, and which instruction it is running. It travels as a 64-bit constant.
struct Site {
  enum Kind : uint8_t { load, store, atomic, interrupt, stop, global_sync };

  int32_t pc;  // from the kernel's descriptor
  uint32_t kind : 3;
  uint32_t bytes : 5;        // to move
  uint32_t whole_bytes : 7;  // that the instruction moves
  uint32_t operation : 5;    // an isa::Atomic
  uint32_t type : 3;         // an isa::Type
  uint32_t system_scope : 1;
  uint32_t part : 1;  // which of the thread's lanes
  uint32_t unused : 7;
};

// A call of the library, in the thread's local memory. A function's registers come on top of its caller's, and every
// thread of the kernel pays for them. So the library keeps all that it can here.
struct alignas(16) Frame {
  uint64_t data[2];  // in and out; an atomic's two operands
  uint64_t address;  // or the pc, or an interrupt's payload
  uint64_t site;
  uint64_t launch, scratch;  // generic addresses; the second is of the thread's private memory

  // The library's own.
  uint32_t done, bytes;  // of an access that goes in pieces: those before this piece, and its own
  uint32_t ticket;
  uint32_t is_retry;  // of a swap that failed
  uint64_t swapped_in;
  uint32_t callers;  // the mask of the threads that made the call together
};

// Host memory that the card can reach at `address + offset`.
struct HostRange {
  uint64_t begin, end, offset;
  uint32_t rights;
  uint32_t epoch;  // stored last
};

// A request and its answer, in host memory. The thread with ticket t uses slot t % kSlots, and publishes its request by
// storing t + 1 in `asked`. The host answers in the order of the tickets, and publishes likewise in `answered`.
struct alignas(128) Slot {
  uint64_t data[2], address, site;  // as in the Frame
  uint32_t done, bytes;
  uint32_t serial, thread, block[3];
  uint32_t asked;

  HostRange range;  // around the address, if `range_number` is not zero
  uint32_t range_number;
  uint32_t refused;  // the thread must end
  uint32_t answered;
};

// On the card, one for each GPU. It begins as zeros, but for `slots`.
struct State {
  static constexpr uint32_t kSlots = 256;
  static constexpr uint32_t kStops = 1024;
  static constexpr uint32_t kHints = 1 << 14;
  static constexpr uint32_t kRanges = 1 << 15;

  uint8_t pages[kWindowPages + 16];  // Rights; the one past the window's end stays zero
  uint64_t slots;
  uint64_t next_retry;  // in the card's nanoseconds: when the next thread whose swap has failed may try again
  uint32_t tickets;
  uint32_t learning;          // a lock, so that one thread at a time asks about an address that it does not know
  uint32_t turns[kSlots];     // the first ticket of the round whose turn it is at each slot
  uint32_t stops[kStops];     // a launch must end if its serial is here, at serial % kStops
  uint32_t hints[kHints];     // numbers of ranges, by a hash of the address
  HostRange ranges[kRanges];  // what threads have learned from answers; a number keeps its meaning within an epoch
};

}  // namespace coxa::ptx
