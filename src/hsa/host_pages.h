// Ordinary host pages that devices access: locked in place, or shared and free to migrate (SVM).
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "base/result.h"
#include "hsa/signal.h"

namespace coxa::hsa {

struct LockedPages : Owned {
  // For every device, with the coherence of `host_pool`. The range need not be aligned.
  static Result<LockedPages> lock(void* start, size_t size, uint64_t host_pool);

  uint64_t device_address;  // not always the host's
};

// The pages that a range touches. The driver forgets their attributes when they are unmapped.
// An agent of zero is none; so is the answer to a query where the pages differ.
struct SharedPages {
  enum class Coherence { fine, coarse, mixed };

  Status open_to_all_devices() const;
  // The pages stay where they are. `readers` has a bit for each ordinal, and other devices lose their access.
  Status open_in_place(uint64_t readers, bool writable) const;

  Status set_read_mostly(bool on) const;
  Status set_preferred(uint64_t agent) const;
  // The agent uses the pages wherever they are, and does not make them migrate.
  Status set_in_place(uint64_t agent, bool on) const;
  Status set_coarse(bool on) const;
  // Moves the pages once `after`, if there is one, is zero; then takes one from `done`.
  Status prefetch(uint64_t agent, const Signal* after, const Signal& done) const;

  Result<bool> read_mostly() const;
  Result<uint64_t> preferred() const;
  Result<bool> in_place(uint64_t agent) const;
  Result<Coherence> coherence() const;
  Result<uint64_t> last_prefetch() const;

  void* start;
  size_t size;
};

}  // namespace coxa::hsa
