// Device memory that another process or another API has allocated, once the driver has given it an address here.
#pragma once

#include <utility>

#include "memory/allocation.h"
#include "memory/peers.h"

namespace coxa {

// The one device that such memory is attached for, or null if it can be for all. No device can be added later.
inline const Device* sole_user(const Device& importer) { return all_are_peers() ? nullptr : &importer; }

class AttachedBuffer : public Backing {
 public:
  AttachedBuffer(const Device* sole_user, Owned buffer)
      : Backing(sole_user ? only(*sole_user) : kAllDevices), buffer_(std::move(buffer)) {}

 private:
  const Owned buffer_;
};

}  // namespace coxa
