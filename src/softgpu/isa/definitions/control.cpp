// Branches, calls, barriers, traps, messages, clocks and the hardware registers.
#include "base/text.h"
#include "softgpu/isa/definitions.h"
#include "softgpu/isa/memory.h"

namespace coxa::isa {
namespace {

using enum Element;
using Kind = Exit::Kind;

Location relative_target(const Context& c) { return {c.next_pc() + 4 * int64_t{c.in.immediate}, c.m.mode()}; }

Exit& branch(Context& c, Value condition, Location target) {
  Exit& exit = c.end_block(Kind::branch);
  exit.value = c.m.node_of(condition);
  exit.taken = target;
  return exit;
}

Exit& jump(Context& c, Value address) {
  if (const auto known = Builder::known(address)) return branch(c, c.m.constant(Type::b1, -1), {*known, c.m.mode()});
  Exit& exit = c.end_block(Kind::indirect);
  exit.value = c.m.node_of(address);
  return exit;
}

void call(Context& c, Value address) {
  c.result(c.m.constant(Type::u64, c.next_pc()), u64);
  jump(c, address).call = true;
}

void define_branches(DefinitionTable& t) {
  const auto conditional = [&](std::string_view name, Value (*condition)(Builder&)) {
    t.define(name, [=](Context& c) { branch(c, condition(c.m), relative_target(c)); });
  };
  conditional("s_branch", [](Builder& m) { return m.constant(Type::b1, -1); });
  conditional("s_cbranch_scc0", [](Builder& m) { return ~m.scc(); });
  conditional("s_cbranch_scc1", [](Builder& m) { return m.scc(); });
  conditional("s_cbranch_vccz", [](Builder& m) { return m.scalar(kVcc, m.mask_type()) == 0; });
  conditional("s_cbranch_vccnz", [](Builder& m) { return m.scalar(kVcc, m.mask_type()) != 0; });
  conditional("s_cbranch_execz", [](Builder& m) { return m.exec() == 0; });
  conditional("s_cbranch_execnz", [](Builder& m) { return m.exec() != 0; });
  // No debugger is ever attached.
  t.ignore("s_cbranch_cdbgsys s_cbranch_cdbguser s_cbranch_cdbgsys_or_user s_cbranch_cdbgsys_and_user");

  t.define("s_getpc_b64", [](Context& c) { c.result(c.m.constant(Type::u64, c.next_pc()), u64); });
  t.define("s_setpc_b64", [](Context& c) { jump(c, c.source(0, u64)); });
  t.define("s_swappc_b64", [](Context& c) { call(c, c.source(0, u64)); });
  t.define("s_call_b64", [](Context& c) { call(c, c.m.constant(Type::u64, relative_target(c).pc)); });
}

void define_wave_control(DefinitionTable& t) {
  t.define("s_endpgm s_endpgm_saved", [](Context& c) { c.end_block(Kind::end); });
  t.define("s_sleep s_sleep_var", [](Context& c) { c.end_block(Kind::sleep); });
  t.define("s_code_end v_illegal", [](Context& c) { c.reject("is not meant to be run"); });
  t.define("s_trap", [](Context& c) {
    constexpr uint32_t kDebugTrap = 3;  // which does nothing without a debugger
    if (const uint32_t id = c.in.field(0, 8); id != kDebugTrap) c.end_block(Kind::trap).trap_id = id;
  });
  // Nothing would ever resume a halted wave.
  t.define("s_sethalt", [](Context& c) {
    if (c.in.immediate & 1) c.end_block(Kind::trap);
  });
  t.ignore(
      "s_nop s_wakeup s_waitcnt s_waitcnt_vmcnt s_waitcnt_expcnt s_waitcnt_lgkmcnt s_waitcnt_depctr s_wait_idle "
      "s_wait_event s_setprio s_icache_inv s_incperflevel s_decperflevel s_ttracedata s_ttracedata_imm s_version "
      "s_set_inst_prefetch_distance s_clause s_delay_alu v_nop v_pipeflush v_clrexcp s_wait_alu s_wait_loadcnt "
      "s_wait_samplecnt s_wait_bvhcnt s_wait_expcnt s_wait_dscnt s_wait_kmcnt s_wait_loadcnt_dscnt");
}

// Of the split barriers, a kernel has only its workgroup's. The others ignore it.
constexpr int32_t kWorkgroupBarrier = -1;

Value barrier_state(Context& c, bool arrives) {
  const bool is_ours = Builder::known(c.source(0, u32)) == static_cast<uint32_t>(kWorkgroupBarrier);
  return is_ours && c.in.sources[0].code != kM0 ? c.m.signal(arrives) : Value();
}

void define_barriers(DefinitionTable& t) {
  t.define("s_barrier", [](Context& c) { c.end_block(Kind::barrier); });
  t.define("s_barrier_signal", [](Context& c) { barrier_state(c, true); });
  t.define("s_barrier_signal_isfirst", [](Context& c) {
    const Value state = barrier_state(c, true);
    c.m.set_scc(state.present() ? (state >> kBarrierSignalsShift) == 0 : c.m.constant(Type::b1, 0));
  });
  t.define("s_get_barrier_state", [](Context& c) {
    const Value state = barrier_state(c, false);
    c.result(state.present() ? state : c.m.constant(Type::u32, 0), u32);
  });
  t.define("s_barrier_wait", [](Context& c) {
    if (c.in.immediate != kWorkgroupBarrier) return c.reject("waits for a barrier other than its workgroup's");
    c.end_block(Kind::barrier);
  });
}

void send_message(Context& c, uint32_t message) {
  constexpr uint32_t kInterrupt = 1;
  if (message == kInterrupt) return c.m.interrupt(c.m.scalar(kM0));
  c.reject(format("sends the unsupported message {}", message));
}

void define_messages(DefinitionTable& t) {
  t.define("s_memtime s_memrealtime", [](Context& c) { c.result(c.m.clock(), u64); });
  t.within(kGfx9).define("s_sendmsg", [](Context& c) { send_message(c, c.in.field(0, 4)); });
  t.within(kRdna).define("s_sendmsg", [](Context& c) {
    constexpr uint32_t kFreeRegisters = 3;
    if (const uint32_t message = c.in.field(0, 8); message != kFreeRegisters) send_message(c, message);
  });
  for (const Element e : {u32, u64}) {
    t.define(e == u32 ? "s_sendmsg_rtn_b32" : "s_sendmsg_rtn_b64", [=](Context& c) {
      constexpr uint32_t kGetRealtime = 131;
      const uint32_t message = c.in.field(0, 8);
      if (message != kGetRealtime) return c.reject(format("sends the unsupported message {}", message));
      c.result(c.m.clock().to(widened_type(e)), e);
    });
  }
}

// The operand of s_getreg and s_setreg.
struct RegisterField {
  enum Id : uint32_t { mode = 1, status = 2, trap_status = 3, hw_id = 4, memory_bases = 15, hw_id1 = 23, cycles = 29 };
  enum Gfx12Id : uint32_t { state = 4, first_exceptions = 17, last_exceptions = 19, scheduling = 26, high_cycles = 30 };

  explicit RegisterField(const Instruction& in)
      : id(in.field(0, 6)), first(in.field(6, 5)), width(in.field(11, 5) + 1) {}

  uint32_t id, first, width;
};

// Registers that describe what is not modelled, such as exceptions and counters of waits, read as zero.
Value common_register(Builder& m, uint32_t id) {
  if (id == RegisterField::mode) return m.constant(Type::u32, m.mode().bits & Mode::kSettable);
  if (id == RegisterField::status) {
    return m.scc().to(Type::u32) | (m.exec() == 0).to(Type::u32) << 9 |
           (m.scalar(kVcc, m.mask_type()) == 0).to(Type::u32) << 10;
  }
  if (id == RegisterField::memory_bases) return m.constant(Type::u32, kSharedAperture >> 32 | kPrivateAperture >> 48);
  return m.constant(Type::u32, 0);
}

Value gfx9_register(Builder& m, uint32_t id) {
  return id == RegisterField::hw_id ? m.scalar(kComputeUnit) << 8 : common_register(m, id);
}

Value gfx11_register(Builder& m, uint32_t id) {
  if (id == RegisterField::hw_id1) return m.scalar(kComputeUnit) << 10;
  return id == RegisterField::cycles ? field(low(m.clock()), 0, 20) : common_register(m, id);
}

Value gfx12_register(Builder& m, uint32_t id) {
  if (id == RegisterField::mode) return common_register(m, id) & ~Mode::kClampNan;
  if (id == RegisterField::status) return common_register(m, id) & ~1;
  if (id == RegisterField::state) return m.scc().to(Type::u32) << 9;
  if (id == RegisterField::cycles) return low(m.clock());
  return id == RegisterField::high_cycles ? high(m.clock()) : gfx11_register(m, id);
}

template <Value (*kRead)(Builder&, uint32_t)>
void get_hardware_register(Context& c) {
  const RegisterField source(c.in);
  c.result(field(kRead(c.m, source.id), source.first, source.width), u32);
}

// Code is translated for one mode, so a mode that is only known at run time ends the block.
void set_mode_field(Context& c, uint32_t first, uint32_t width, Value value) {
  const uint32_t before = c.m.mode().bits;
  const Value wanted = with_field(c.m.constant(Type::u32, before), first, width, value);
  const uint32_t settable = c.in.family().settable_modes();
  const Value after = (wanted & settable) | (before & ~settable);
  if (const auto known = Builder::known(after)) return c.m.set_mode({static_cast<uint32_t>(*known)});
  c.m.set_scalar(kMode, after);
  c.end_block(Kind::indirect).value = c.m.node_of(c.m.constant(Type::u64, c.next_pc()));
}

// Exceptions and the order in which instructions issue are not modelled.
bool gfx9_ignores(uint32_t id) { return id == RegisterField::trap_status; }
bool gfx12_ignores(uint32_t id) {
  return (id >= RegisterField::first_exceptions && id <= RegisterField::last_exceptions) ||
         id == RegisterField::scheduling;
}

void set_hardware_register(Context& c, Value value, bool (*ignores)(uint32_t)) {
  const RegisterField target(c.in);
  if (target.id == RegisterField::mode) return set_mode_field(c, target.first, target.width, value);
  if (!ignores(target.id)) c.reject(format("writes the unsupported hardware register {}", target.id));
}

void define_register_writes(DefinitionTable t, bool (*ignores)(uint32_t)) {
  t.define("s_setreg_b32", [=](Context& c) { set_hardware_register(c, c.source(0, u32), ignores); });
  t.define("s_setreg_imm32_b32", [=](Context& c) { set_hardware_register(c, c.literal(u32), ignores); });
}

void set_indexed_operands(Context& c, uint32_t operands) {
  c.m.set_mode({(c.m.mode().bits & ((1u << Mode::kIndexedShift) - 1)) | operands << Mode::kIndexedShift});
}

void define_modes(DefinitionTable& t) {
  t.within(kGfx9).define("s_getreg_b32", get_hardware_register<gfx9_register>);
  t.within(kGfx11).define("s_getreg_b32", get_hardware_register<gfx11_register>);
  t.within(kGfx12).define("s_getreg_b32", get_hardware_register<gfx12_register>);
  define_register_writes(t.within(kGfx9 | kGfx11), gfx9_ignores);
  define_register_writes(t.within(kGfx12), gfx12_ignores);
  t.define("s_round_mode", [](Context& c) { set_mode_field(c, 0, 4, c.m.constant(Type::u32, c.in.immediate)); });
  t.define("s_denorm_mode", [](Context& c) { set_mode_field(c, 4, 4, c.m.constant(Type::u32, c.in.immediate)); });

  t.define("s_set_gpr_idx_idx",
           [](Context& c) { c.m.set_scalar(kM0, with_field(c.m.scalar(kM0), 0, 8, c.source(0, u32))); });
  t.define("s_set_gpr_idx_on", [](Context& c) {
    const uint32_t operands = c.in.field(8, 4);
    c.m.set_scalar(kM0, (c.m.scalar(kM0) & ~0xf0ffu) | (c.source(0, u32) & 0xff) | operands << 12);
    set_indexed_operands(c, operands);
  });
  t.define("s_set_gpr_idx_mode", [](Context& c) {
    const uint32_t operands = c.in.field(0, 4);
    c.m.set_scalar(kM0, (c.m.scalar(kM0) & ~0xf000u) | operands << 12);
    if (c.m.mode().indexes_any()) set_indexed_operands(c, operands);
  });
  t.define("s_set_gpr_idx_off", [](Context& c) { set_indexed_operands(c, 0); });
}

}  // namespace

void define_control(DefinitionTable& t) {
  define_branches(t);
  define_wave_control(t);
  define_barriers(t);
  define_messages(t);
  define_modes(t);
}

}  // namespace coxa::isa
