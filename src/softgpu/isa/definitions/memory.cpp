// Loads, stores and atomics: scalar, flat, global, scratch, buffer and LDS.
#include "base/text.h"
#include "softgpu/isa/definitions.h"
#include "softgpu/isa/definitions/addresses.h"

namespace coxa::isa {
namespace {

using enum Element;
using Kind = Access::Kind;
using V = Value;

// What a load or store moves, and how CDNA and RDNA name it.
struct Item {
  enum Part : uint8_t { whole, lower_half, upper_half };

  const char* cdna;
  const char* rdna;
  const char* lds;  // on both
  uint8_t bytes;
  bool sign_extends = false;
  Part part = whole;
};

constexpr Item kLoads[] = {
    {"ubyte", "u8", "u8", 1},
    {"sbyte", "i8", "i8", 1, true},
    {"ushort", "u16", "u16", 2},
    {"sshort", "i16", "i16", 2, true},
    {"dword", "b32", "b32", 4},
    {"dwordx2", "b64", "b64", 8},
    {"dwordx3", "b96", "b96", 12},
    {"dwordx4", "b128", "b128", 16},
    {"ubyte_d16", "d16_u8", "u8_d16", 1, false, Item::lower_half},
    {"sbyte_d16", "d16_i8", "i8_d16", 1, true, Item::lower_half},
    {"short_d16", "d16_b16", "u16_d16", 2, false, Item::lower_half},
    {"ubyte_d16_hi", "d16_hi_u8", "u8_d16_hi", 1, false, Item::upper_half},
    {"sbyte_d16_hi", "d16_hi_i8", "i8_d16_hi", 1, true, Item::upper_half},
    {"short_d16_hi", "d16_hi_b16", "u16_d16_hi", 2, false, Item::upper_half},
    {"addtid_b32", "addtid_b32", "addtid_b32", 4},
};

constexpr Item kStores[] = {
    {"byte", "b8", "b8", 1},
    {"short", "b16", "b16", 2},
    {"dword", "b32", "b32", 4},
    {"dwordx2", "b64", "b64", 8},
    {"dwordx3", "b96", "b96", 12},
    {"dwordx4", "b128", "b128", 16},
    {"byte_d16_hi", "d16_hi_b8", "b8_d16_hi", 1, false, Item::upper_half},
    {"short_d16_hi", "d16_hi_b16", "b16_d16_hi", 2, false, Item::upper_half},
    {"addtid_b32", "addtid_b32", "addtid_b32", 4},
};

void load_item(Context& c, const Item& item) {
  const bool to_lds = c.in.memory.to_lds;
  if (!to_lds && !item.sign_extends && item.part == Item::whole)
    return load(c, address_of(c), item.bytes, c.vector_number(c.in.destination));

  load(c, address_of(c), item.bytes, kFirstSpare);
  V value = c.m.vector(kFirstSpare);
  if (item.sign_extends) value = field(value.as(Type::i32), 0, 8 * item.bytes);
  if (to_lds) {
    c.m.set_vector(kFirstSpare, value);
    const uint32_t reach = std::bit_ceil(info(c.in.opcode->target).unit.lds_bytes) - 1;
    const V base = (c.m.scalar(kM0) & reach) + c.in.memory.offset;
    return store(c, {Space::shared, c.m.lane_id() << (item.bytes > 4 ? 4 : 2), base}, std::max<uint8_t>(item.bytes, 4),
                 kFirstSpare);
  }
  c.write(item.part == Item::whole
              ? value
              : with_field(c.operand(c.in.destination), item.part == Item::upper_half ? 16 : 0, 16, value));
}

void store_item(Context& c, const Item& item) {
  uint16_t data = c.vector_number(c.in.memory.data);
  if (item.part == Item::upper_half) {
    c.m.set_vector(kFirstSpare, c.m.vector(data) >> 16);
    data = kFirstSpare;
  }
  store(c, address_of(c), item.bytes, data);
}

void define_items(DefinitionTable& t) {
  for (const Item& item : kLoads) {
    const Definition definition = [&item](Context& c) { load_item(c, item); };
    for (const char* space : {"flat", "global", "scratch", "buffer"})
      t.define(format("{0}_load_{1} {0}_load_{2} {0}_load_lds_{1} {0}_load_lds_{2}", space, item.cdna, item.rdna),
               definition);
    t.define(format("ds_read_{0} ds_load_{0}", item.lds), definition);
  }
  for (const Item& item : kStores) {
    const Definition definition = [&item](Context& c) { store_item(c, item); };
    for (const char* space : {"flat", "global", "scratch", "buffer"})
      t.define(format("{0}_store_{1} {0}_store_{2}", space, item.cdna, item.rdna), definition);
    t.define(format("ds_write_{0} ds_store_{0}", item.lds), definition);
  }
}

// Each bit of M0 asks for one of 32 words.
void transfer_block(Context& c, bool loads) {
  Address address = address_of(c);
  const V base = address.base, exec = c.m.exec();
  const uint16_t first = c.vector_number(loads ? c.in.destination : c.in.memory.data);
  for (uint32_t word = 0; word < 32; ++word) {
    c.m.set_scalar(kExec, select(field(c.m.scalar(kM0), word, 1) != 0, exec, 0));
    address.base = base + 4 * word;
    (loads ? load : store)(c, address, 4, first + word);
  }
  c.m.set_scalar(kExec, exec);
}

// The LDS instructions that reach two places, whose offsets count in units of `stride` bytes.
void define_lds_pairs(DefinitionTable& t, uint8_t bytes, uint32_t stride) {
  const auto twice = [=](Kind kind) {
    return [=](Context& c) {
      Address address = address_of(c);
      for (const int i : {0, 1}) {
        address.base = c.in.field(8 * i, 8) * stride;
        transfer(
            c, address,
            {.kind = kind,
             .bytes = bytes,
             .type = bytes == 4 ? Type::u32 : Type::u64,
             .returns = true,
             .result = static_cast<uint16_t>(kind == Kind::atomic ? kFirstSpare + i * bytes / 4
                                                                  : c.vector_number(c.in.destination) + i * bytes / 4),
             .data = c.vector_number(i == 0 ? c.in.memory.data : c.in.memory.second_data)});
      }
      if (kind != Kind::atomic) return;
      for (int word = 0; word < bytes / 2; ++word)
        c.m.set_vector(c.vector_number(c.in.destination) + word, c.m.vector(kFirstSpare + word));
    };
  };
  const auto names = [&](const char* cdna, const char* rdna, const char* returns) {
    const bool far = stride != bytes;
    return format("ds_{0}2{1}{4}_b{5} ds_{2}_2addr{3}{4}_b{5}", cdna, far ? "st64" : "", rdna, far ? "_stride64" : "",
                  returns, 8 * bytes);
  };
  t.define(names("read", "load", ""), twice(Kind::load));
  t.define(names("write", "store", ""), twice(Kind::store));
  t.define(names("wrxchg", "storexchg", "_rtn"), twice(Kind::atomic));
}

// Scalar stores, atomics and buffer loads are rare, so they borrow lane 0 of the spare registers.
void through_lane(Context& c, Access access, int words_in, int words_out) {
  const uint16_t first = c.in.memory.data;
  in_lanes(c, c.m.constant(c.m.mask_type(), 1), [&] {
    for (int word = 0; word < words_in; ++word) c.m.set_vector(kFirstSpare + word, c.m.scalar(first + word));
    Address address = address_of(c);
    V& aligned = address.space == Space::global ? address.base : address.offset;
    aligned = aligned & -std::min<int>(access.bytes, 4);
    access.result = access.data = kFirstSpare;
    access.second = kFirstSpare + access.registers();
    const int pieces = access.kind == Kind::load ? words_out : 1;
    for (int piece = 0; piece < pieces; ++piece, ++access.result) {
      transfer(c, address, access);
      if (address.offset.present()) address.offset = address.offset + 4;
    }
  });
  for (int word = 0; word < words_out; ++word)
    c.m.set_scalar(first + word, c.m.read_lane(c.m.vector(kFirstSpare + word), c.m.constant(Type::u32, 0)));
}

void define_scalar_items(DefinitionTable& t, int words) {
  const std::string cdna = words == 1 ? "dword" : format("dwordx{}", words);
  const auto bytes = static_cast<uint8_t>(4 * words);
  t.define(format("s_load_{} s_load_b{}", cdna, 32 * words), [=](Context& c) {
    if (c.in.destination != kNull)
      transfer(c, address_of(c), {.kind = Kind::scalar_load, .bytes = bytes, .result = c.in.destination});
  });
  t.define(format("s_buffer_load_{} s_buffer_load_b{}", cdna, 32 * words),
           [=](Context& c) { through_lane(c, {.kind = Kind::load, .bytes = 4}, 0, words); });
  if (words > 4) return;
  t.define(format("s_store_{0} s_buffer_store_{0}", cdna),
           [=](Context& c) { through_lane(c, {.kind = Kind::store, .bytes = bytes}, words, 0); });
}

// A byte or a half comes with the rest of its word.
void define_short_scalar_loads(DefinitionTable& t, const Item& item) {
  const auto extend = [&item](Context& c, V shift) {
    const V word = c.m.scalar(c.in.destination, item.sign_extends ? Type::i32 : Type::u32);
    c.write(field(word >> shift, 0, 8 * item.bytes));
  };
  t.define(format("s_load_{}", item.rdna), [=, &item](Context& c) {
    if (c.in.destination == kNull) return;
    const Address address = address_of(c);
    transfer(c, address, {.kind = Kind::scalar_load, .bytes = 4, .result = c.in.destination});
    extend(c, (low(address.base) & (4 - item.bytes)) << 3);
  });
  t.define(format("s_buffer_load_{}", item.rdna), [=, &item](Context& c) {
    through_lane(c, {.kind = Kind::load, .bytes = item.bytes}, 0, 1);
    extend(c, 0);
  });
}

// If `swapped`, an LDS instruction has its second operand first.
void atomic(Context& c, Atomic operation, Type type, bool swapped = false) {
  const MemoryFields& fields = c.in.memory;
  Access access = {.kind = Kind::atomic,
                   .bytes = static_cast<uint8_t>(is_wide(type) ? 8 : 4),
                   .atomic = operation,
                   .type = type,
                   .returns = fields.glc};
  const int words = static_cast<int>(access.registers());
  if (c.in.encoding() == Encoding::smem)
    return through_lane(c, access, operation == Atomic::compare_swap ? 2 * words : words, fields.glc ? words : 0);

  access.result = c.vector_number(c.in.destination);
  access.data = c.vector_number(fields.data);
  access.second = access.data + words;
  if (c.in.encoding() == Encoding::ds) {
    access.returns = c.in.name().find("_rtn_") != std::string_view::npos;
    access.second = c.vector_number(fields.second_data);
    if (swapped) std::swap(access.data, access.second);
  }
  transfer(c, address_of(c), access);
}

// An atomic's names. CDNA marks the 64-bit integer forms with "_x2"; every other name ends in its type.
struct AtomicName {
  Atomic operation;
  char type;
  const char* cdna;
  const char* rdna;
  const char* cdna_lds = rdna;
  const char* rdna_lds = cdna_lds;
};

constexpr AtomicName kAtomics[] = {
    {Atomic::swap, 'b', "swap", "swap", "wrxchg", "storexchg"},
    {Atomic::compare_swap, 'b', "cmpswap", "cmpswap", "cmpst", "cmpstore"},
    {Atomic::compare_swap, 'f', nullptr, "cmpswap", "cmpst", "cmpstore"},
    {Atomic::add, 'u', "add", "add"},
    {Atomic::add, 'f', nullptr, "add"},
    {Atomic::sub, 'u', "sub", "sub"},
    {Atomic::reverse_sub, 'u', nullptr, "rsub"},
    {Atomic::clamped_sub, 'u', nullptr, "csub"},
    {Atomic::clamped_sub, 'u', nullptr, "sub_clamp"},
    {Atomic::conditional_sub, 'u', nullptr, "cond_sub"},
    {Atomic::min, 'f', nullptr, "min_num"},
    {Atomic::max, 'f', nullptr, "max_num"},
    {Atomic::min, 'i', "smin", "min"},
    {Atomic::min, 'u', "umin", "min"},
    {Atomic::min, 'f', nullptr, "min"},
    {Atomic::max, 'i', "smax", "max"},
    {Atomic::max, 'u', "umax", "max"},
    {Atomic::max, 'f', nullptr, "max"},
    {Atomic::bit_and, 'b', "and", "and"},
    {Atomic::bit_or, 'b', "or", "or"},
    {Atomic::bit_xor, 'b', "xor", "xor"},
    {Atomic::mask_or, 'b', nullptr, "mskor"},
    {Atomic::increment, 'u', "inc", "inc"},
    {Atomic::decrement, 'u', "dec", "dec"},
    {Atomic::wrap, 'b', nullptr, "wrap"},
    {Atomic::swap_if_flagged, 'b', nullptr, "condxchg32"},
};

void define_atomic(DefinitionTable& t, const AtomicName& name, std::string_view type_name, Type type) {
  const Definition definition = [=, operation = name.operation](Context& c) { atomic(c, operation, type); };
  for (const char* space : {"flat", "global", "buffer"})
    t.define(format("{}_atomic_{}_{}", space, name.rdna, type_name), definition);
  if (name.operation == Atomic::compare_swap)
    t.within(kGfx9).define(format("ds_{0}_{1} ds_{0}_rtn_{1}", name.cdna_lds, type_name),
                           [=](Context& c) { atomic(c, Atomic::compare_swap, type, true); });
  t.define(format("ds_{0}_{2} ds_{0}_rtn_{2} ds_{1}_{2} ds_{1}_rtn_{2}", name.cdna_lds, name.rdna_lds, type_name),
           definition);
  if (!name.cdna) return;
  for (const char* space : {"flat", "global", "buffer", "s", "s_buffer"})
    t.define(format("{}_atomic_{}{}", space, name.cdna, is_wide(type) ? "_x2" : ""), definition);
}

// Adds or subtracts the number of active lanes once, and gives every lane the old value.
void count_lanes(Context& c, Atomic operation) {
  const V exec = c.m.exec();
  c.m.set_vector(kFirstSpare, popcount(exec));
  Address address = address_of(c);
  address.offset = c.m.scalar(kM0) & 0xffff;
  in_lanes(c, exec & -exec, [&] {
    transfer(c, address,
             {.kind = Kind::atomic,
              .bytes = 4,
              .atomic = operation,
              .type = Type::u32,
              .returns = true,
              .result = kFirstSpare,
              .data = kFirstSpare});
  });
  c.write(c.m.first_lane(c.m.vector(kFirstSpare)));
}

void define_atomics(DefinitionTable& t) {
  for (const AtomicName& name : kAtomics) {
    const bool real = name.type == 'f';
    define_atomic(t, name, format("{}32", name.type), real ? Type::f32 : name.type == 'i' ? Type::i32 : Type::u32);
    define_atomic(t, name, format("{}64", name.type), real ? Type::f64 : name.type == 'i' ? Type::i64 : Type::u64);
  }
  define_atomic(t, {Atomic::add_halves, 'b', nullptr, "pk_add"}, "f16", Type::u32);
  define_atomic(t, {Atomic::add_bfloats, 'b', nullptr, "pk_add"}, "bf16", Type::u32);
  t.define("ds_append", [](Context& c) { count_lanes(c, Atomic::add); });
  t.define("ds_consume", [](Context& c) { count_lanes(c, Atomic::sub); });
}

}  // namespace

void define_memory(DefinitionTable& t) {
  define_items(t);
  for (const uint8_t bytes : {4, 8})
    for (const uint32_t spread : {1, 64}) define_lds_pairs(t, bytes, bytes * spread);
  for (const int words : {1, 2, 3, 4, 8, 16}) define_scalar_items(t, words);
  for (const Item& item : kLoads)
    if (item.bytes < 4 && item.part == Item::whole) define_short_scalar_loads(t, item);
  t.define("global_load_block scratch_load_block", [](Context& c) { transfer_block(c, true); });
  t.define("global_store_block scratch_store_block", [](Context& c) { transfer_block(c, false); });
  define_atomics(t);

  // Compilers build fences that reach beyond the workgroup from these.
  t.define(
      "buffer_wbl2 buffer_inv buffer_invl2 buffer_wbinvl1 buffer_wbinvl1_vol buffer_gl1_inv s_dcache_wb "
      "s_dcache_wb_vol",
      [](Context& c) { c.m.fence(c.in.memory.system_scope && c.in.memory.glc ? Fence::system : Fence::device); });
  t.define("global_inv global_wb global_wbinv", [](Context& c) {
    if (c.in.memory.scope >= Scope::device) c.m.fence(c.in.memory.system_scope ? Fence::system : Fence::device);
  });
  t.define("s_waitcnt_vscnt s_wait_storecnt s_wait_storecnt_dscnt", [](Context& c) { c.m.fence(Fence::stores); });
  t.ignore(
      "buffer_gl0_inv s_gl1_inv s_dcache_inv s_dcache_inv_vol s_dcache_discard s_dcache_discard_x2 "
      "s_atc_probe s_atc_probe_buffer ds_nop s_prefetch_inst s_prefetch_inst_pc_rel s_prefetch_data "
      "s_prefetch_data_pc_rel s_buffer_prefetch_data");
}

}  // namespace coxa::isa
