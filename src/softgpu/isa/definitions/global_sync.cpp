// The barriers and semaphores of the global wave sync unit (GWS). A wave asks once, whatever EXEC holds.
#include "softgpu/isa/global_sync.h"
#include "softgpu/isa/definitions.h"

namespace coxa::isa {
namespace {

using Operation = GlobalSyncRequest::Operation;

// The data register lies in the field of the address, but takes the data's choice of file.
Value first_lane_of_data(Context& c) {
  const MemoryFields& fields = c.in.memory;
  const bool accumulator = c.vector_number(fields.data) >= kFirstAccumulator;
  return c.m.first_lane(c.operand(fields.address + (accumulator ? kFirstAccumulator : 0)));
}

// A wave that must wait keeps its ticket, and runs the instruction again.
void ask(Context& c, Operation operation, Value value) {
  const Value resource = (field(c.m.scalar(kM0), 16, 6) + c.in.field(0, 6)) & (GlobalSync::kResources - 1);
  const Value request = pack(value, resource | static_cast<uint32_t>(operation) << 16);
  const Value ticket = c.m.global_sync(request, c.m.scalar(kSyncTicket, Type::u64));
  if (operation != Operation::barrier && operation != Operation::acquire) return;
  c.m.set_scalar(kSyncTicket, ticket);
  Exit& exit = c.end_block(Exit::Kind::wait);
  exit.value = c.m.node_of(ticket != 0);
  exit.taken = {c.pc(), c.m.mode()};
}

}  // namespace

void define_global_sync(DefinitionTable& t) {
  t.define("ds_gws_init", [](Context& c) { ask(c, Operation::initialise, first_lane_of_data(c)); });
  t.define("ds_gws_barrier", [](Context& c) { ask(c, Operation::barrier, first_lane_of_data(c)); });
  t.define("ds_gws_sema_br", [](Context& c) { ask(c, Operation::release, first_lane_of_data(c)); });
  t.define("ds_gws_sema_v", [](Context& c) { ask(c, Operation::release, c.m.constant(Type::u32, 1)); });
  t.define("ds_gws_sema_p", [](Context& c) { ask(c, Operation::acquire, c.m.constant(Type::u32, 0)); });
  t.define("ds_gws_sema_release_all", [](Context& c) { ask(c, Operation::release_all, c.m.constant(Type::u32, 0)); });
}

}  // namespace coxa::isa
