#include "softgpu/nvidia/mailbox.h"

#include <bit>

#include "softgpu/cpu/atomics.h"
#include "softgpu/isa/dispatch.h"
#include "softgpu/isa/global_sync.h"
#include "softgpu/isa/translate.h"

namespace coxa::nvidia {
namespace {

using isa::Fault;
using ptx::Site;
using ptx::Slot;
using softgpu::AccessKind;
using softgpu::MemoryFault;

// `lane` is the thread's own, unless it speaks for its wave.
void blame(Fault& fault, const Slot& slot, const Flight& flight, std::optional<uint32_t> lane) {
  const hsa_kernel_dispatch_packet_t& packet = flight.dispatch.packet;
  const std::array<uint32_t, 3> counts = isa::workgroup_counts(packet);
  const uint32_t grid[] = {packet.grid_size_x, packet.grid_size_y, packet.grid_size_z};
  const uint32_t whole[] = {packet.workgroup_size_x, packet.workgroup_size_y, packet.workgroup_size_z};
  const ptx::LaneMap& map = flight.kernel->translation.lanes;
  uint64_t block = uint64_t{slot.block[1]} * flight.row.value_or(0) + slot.block[0];
  uint32_t item = slot.thread / map.threads() * map.lanes +
                  lane.value_or(map.lane(slot.thread % map.threads(), std::bit_cast<Site>(slot.site).part));
  for (size_t axis = 0; axis < counts.size(); ++axis) {
    fault.workgroup[axis] = flight.row ? std::exchange(block, block / counts[axis]) % counts[axis] : slot.block[axis];
    const uint32_t size = std::min(whole[axis], grid[axis] - fault.workgroup[axis] * whole[axis]);
    fault.work_item[axis] = std::exchange(item, item / size) % size;
  }
}

Fault memory_fault(uint64_t address, Site site, const Flight& flight) {
  const isa::Access access = {.kind = site.kind == Site::atomic  ? isa::Access::Kind::atomic
                                      : site.kind == Site::store ? isa::Access::Kind::store
                                                                 : isa::Access::Kind::load,
                              .bytes = static_cast<uint8_t>(site.whole_bytes),
                              .system_scope = site.system_scope != 0};
  Fault fault = {.address = address, .pc = flight.dispatch.packet.kernel_object + site.pc};
  isa::describe_access(fault, &access);
  return fault;
}

}  // namespace

// The card may have the address only since the thread looked, so the host goes by the GPU's own map in every case.
void Mailbox::move(Slot& slot, Site site) {
  const std::span bytes = std::as_writable_bytes(std::span(slot.data)).subspan(slot.done, slot.bytes);
  slot.address += slot.done;
  site.kind == Site::store ? gpu_.memory.write(slot.address, bytes) : gpu_.memory.read(slot.address, bytes);
  teach(slot);
}

void Mailbox::teach(Slot& slot) {
  constexpr uint64_t kPinnedTogether = 64 * kMiB;
  const softgpu::Translation entry = gpu_.memory.translate(slot.address);
  if (entry.backing) return;
  const InContext current(cards_.card_of(gpu_.model).primary);
  const uint32_t now = epoch();
  // Threads come to shared virtual memory in any order, so try for the whole piece around the address first.
  const uint64_t first = std::max(entry.begin, align_down(slot.address, kPinnedTogether));
  std::optional<ptx::HostRange> found;
  for (const auto& [from, wanted] :
       {std::pair(first, kPinnedTogether), {slot.address, kPinnedTogether}, {slot.address, 1}}) {
    const std::optional<Pins::Range> range = found ? std::nullopt : cards_.pins.pin(entry, from, wanted);
    if (range && slot.address < range->end)
      found = {range->begin, range->end, range->offset, ptx::rights_of(entry.writable), now};
  }
  if (!found) return;
  if (std::exchange(numbered_epoch_, now) != now || range_numbers_.size() > ptx::State::kRanges / 2)
    range_numbers_.clear();
  uint32_t& number = range_numbers_[{found->begin, found->end}];
  if (number == 0) number = last_range_number_ = last_range_number_ % (ptx::State::kRanges - 1) + 1;
  slot.range = *found;
  slot.range_number = number;
}

void Mailbox::update(Slot& slot, Site site) {
  const isa::Access access = {.atomic = static_cast<isa::Atomic>(site.operation),
                              .type = static_cast<isa::Type>(site.type)};
  if (slot.address % site.bytes != 0 || (site.system_scope && !gpu_.memory.translate(slot.address).system_atomics))
    throw MemoryFault{slot.address, AccessKind::write};
  gpu_.memory.with<std::byte>(slot.address, AccessKind::write, [&](std::byte& first) {
    slot.data[0] = cpu::update_atomically(access, &first, slot.data[0], slot.data[1], true);
  });
}

// Compiled code stops where the interpreter would take over, so what is wrong shows in the instruction there.
Fault Mailbox::stop(const Slot& slot, const Flight& flight) const {
  const isa::Location at = {slot.address, flight.kernel->translation.entry.mode};
  const isa::Exit exit = isa::translate(gpu_.model.target, gpu_.memory, at).exit;
  Fault fault = {.kind = Fault::Kind::illegal_instruction, .address = at.pc, .pc = at.pc, .detail = exit.problem};
  if (exit.pc != at.pc || exit.kind <= isa::Exit::Kind::end) {
    fault.detail = "its translation for the NVIDIA GPU did not foresee this jump, mode or index of registers,";
  } else if (exit.kind == isa::Exit::Kind::trap) {
    fault.kind = Fault::Kind::trap;
    fault.trap_id = exit.trap_id;
  } else if (exit.kind == isa::Exit::Kind::unreadable) {
    fault.kind = Fault::Kind::memory;
    isa::describe_access(fault, nullptr);
  }
  return fault;
}

void Mailbox::answer(Slot& slot, Flight& flight) {
  const auto site = std::bit_cast<Site>(slot.site);
  const uint64_t exec = slot.data[0] & UINT64_MAX >> (isa::kMaxLanes - flight.dispatch.wave_size);
  try {
    if (site.kind == Site::load || site.kind == Site::store) move(slot, site);
    if (site.kind == Site::atomic) update(slot, site);
  } catch (const MemoryFault& fault) {
    flight.fault = memory_fault(fault.address, site, flight);
  }
  if (site.kind == Site::interrupt) gpu_.interrupt(slot.address);
  if (site.kind == Site::stop) flight.fault = stop(slot, flight);
  if (site.kind == Site::global_sync) {
    Fault fault = {.kind = Fault::Kind::illegal_instruction, .pc = slot.address};
    const auto request = std::bit_cast<isa::GlobalSyncRequest>(slot.data[0]);
    const std::optional<uint64_t> ticket =
        isa::ask(flight.dispatch.global_sync.get(), request, slot.data[1], fault.detail);
    slot.data[0] = ticket.value_or(0);
    if (!ticket) flight.fault = fault;
  }
  const bool names_lane = site.kind == Site::stop && exec != 0;
  if (flight.fault)
    blame(*flight.fault, slot, flight, names_lane ? std::optional<uint32_t>(std::countr_zero(exec)) : std::nullopt);
}

void Mailbox::answer_some() {
  for (uint32_t answered = 0; answered < ptx::State::kSlots; ++answered) {
    Slot& slot = slots_[next_ticket_ % ptx::State::kSlots];
    if (__atomic_load_n(&slot.asked, __ATOMIC_ACQUIRE) != next_ticket_ + 1) return;
    const auto flight = flights.find(slot.serial);
    slot.range_number = 0;
    if (flight != flights.end() && !flight->second->fault) answer(slot, *flight->second);
    slot.refused = flight == flights.end() || flight->second->fault;
    __atomic_store_n(&slot.answered, ++next_ticket_, __ATOMIC_RELEASE);
  }
}

}  // namespace coxa::nvidia
