// One side of a copy or fill, once the address map has said what memory it is.
#pragma once

#include "stream/kernels/arguments.h"
#include "stream/transfer.h"

namespace coxa {

struct Operand {
  // Fails if the box wraps around, or starts in an allocation and runs past its end.
  static Result<Operand> locate(const Place& place, Box box);

  uint64_t end() const { return rows.start + span; }
  bool pageable() const { return !allocation; }
  // Memory that stays on the host, so that the host's own loads and stores are the quickest way to it.
  bool stays_on_host() const {
    return pageable() ||
           (allocation->on_host && !allocation->managed && (allocation->kind != MemoryKind::mapped || open_to_host()));
  }
  // Whether all of it is on the host, and the host can now write it.
  bool open_to_host() const;
  // Whether the device can now read all of it, or write all of it.
  bool open_to(const Device& device, bool writing) const;
  // `preferred` if that can access it, or else any device that can.
  Result<const Device*> accessor(const Device& preferred, bool writing) const;

  // What work on it must hold until it retires, or null. Every call that frees memory waits for the work on it, or is
  // ordered after that work. Unloading a module does not.
  Ref<Allocation> to_keep() const { return allocation->kind == MemoryKind::variable ? allocation : nullptr; }

  kernels::Rows for_device() const { return {allocation->for_device(rows.start), rows.pitch, rows.slice}; }

  kernels::Rows rows;          // by the program's addresses
  size_t span = 0;             // from the first byte to past the last
  Ref<Allocation> allocation;  // that of the first byte; only mappings may be followed by others
};

// A non-empty copy, in the fewest dimensions that describe it.
struct LocatedCopy {
  static Result<LocatedCopy> locate(const Copy& copy);

  size_t bytes() const { return box.bytes(); }
  bool contiguous() const { return box.height == 1 && box.depth == 1; }

  Operand to, from;
  Box box;
};

// Merges the rows, and then the slices, that are adjacent on both sides.
Box flatten(Box box, kernels::Rows& one, kernels::Rows& other);

}  // namespace coxa
