// What the definitions of memory instructions share.
#pragma once

#include "softgpu/isa/context.h"

namespace coxa::isa {

// Where an instruction's lanes point, in the terms of Op::access.
struct Address {
  Space space;
  Value offset, base, index;
  uint16_t descriptor = 0;
};

Address address_of(Context& c);

// `access`, with the address and the instruction's flags.
void transfer(Context& c, const Address& address, Access access);
void load(Context& c, const Address& address, uint8_t bytes, uint16_t result);
void store(Context& c, const Address& address, uint8_t bytes, uint16_t data);

// Runs vector code for these lanes, whatever EXEC holds.
template <class Body>
void in_lanes(Context& c, Value lane_mask, Body body) {
  const Value exec = c.m.exec();
  c.m.set_scalar(kExec, lane_mask);
  body();
  c.m.set_scalar(kExec, exec);
}

}  // namespace coxa::isa
