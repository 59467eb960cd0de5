// Loads, stores and atomics, in every space and with every way of forming an address.
#include <algorithm>
#include <cstring>
#include <optional>

#include "snippet.h"

namespace coxa::tests {
namespace {

// Where a lane's word lies in State::memory, if it is within bounds.
using Place = std::function<std::optional<u32>(const Trial&, u32 lane, u32 skip)>;

// v6 holds each lane's own offset: consecutive items, the same reversed, or a shuffle with gaps.
void spread_offsets(const Variant&, size_t, State& state) {
  const u32 pattern = random_word() % 4;
  for (u32 lane = 0; lane < 64; ++lane)
    state.v[6][lane] = 16 * (pattern < 2 ? lane : pattern == 2 ? 63 - lane : lane * 37 % 101);
}

Place at(i32 offset, u32 divisor = 1) {
  return [=](const Trial& t, u32 lane, u32 skip) { return t.before.v[6][lane] / divisor + offset + skip; };
}

u64 read(const State& state, u32 at, u32 bytes) {
  u64 value = 0;
  std::memcpy(&value, &state.memory.at(at), bytes);
  return value;
}

// To v0 and on. `merge` makes the register's value from its old one and what was read.
Model loads(u32 bytes, const Place& place, u32 (*merge)(const Operand& old, u32 data) = nullptr, u32 first = 0) {
  return [=](const Trial& t) {
    t.for_active_lanes([&](u32 lane) {
      for (u32 skip = 0; skip < bytes; skip += 4) {
        const std::optional<u32> from = place(t, lane, skip);
        const u32 data = from ? read(t.before, *from, std::min(bytes, 4u)) : 0;
        t.after.v[first + skip / 4][lane] = merge ? merge(t.vector(0, lane), data) : data;
      }
    });
  };
}

Model stores(u32 bytes, const Place& place, u32 shift = 0, u32 first = 0) {
  return [=](const Trial& t) {
    t.for_active_lanes([&](u32 lane) {
      for (u32 skip = 0; skip < bytes; skip += 4) {
        const u32 data = t.before.v[first + skip / 4][lane] >> shift;
        if (const std::optional<u32> to = place(t, lane, skip))
          std::memcpy(&t.after.memory.at(*to), &data, std::min(bytes, 4u));
      }
    });
  };
}

Model both(const Model& first, const Model& second) {
  return [=](const Trial& t) {
    first(t);
    second(t);
  };
}

// Each `columns` lanes address a matrix row by row, `run` items each, and get a column each. In RDNA's wave of 64, only
// the first half addresses, and the second half gets the later rows.
Model transposes(u32 width, u32 rows, u32 columns, u32 run) {
  return [=](const Trial& t) {
    if (t.before.exec << (64 - t.variant.lanes) == 0) return;
    const u32 addressing = t.variant.bit & kRdna ? 32 : 64, kept = rows * addressing / t.variant.lanes;
    for (u32 lane = 0; lane < t.variant.lanes; ++lane) {
      __uint128_t column = 0;
      for (u32 item = 0; item < kept; ++item) {
        const u32 position = (lane / addressing * kept + item) * columns + lane % columns;
        const u32 bit =
            8 * t.before.v[6][lane % addressing / columns * columns + position / run] + position % run * width;
        column |= __uint128_t{bits_of(read(t.before, bit / 8, 4), bit % 8, width)} << item * width;
      }
      for (u32 word = 0; word < kept * width / 32; ++word) t.after.v[word][lane] = column >> 32 * word;
    }
  };
}

// In the formula, d is what memory held, a is the data and b the second operand.
Model updates(const Formula& formula, bool returns = true) {
  return [=](const Trial& t) {
    t.for_active_lanes([&](u32 lane) {
      const u32 address = t.before.v[6][lane];
      const Operand old(read(t.before, address, 8));
      const Result result = formula(old, t.vector(2, lane), t.vector(4, lane), old, false);
      const u32 bytes = result.width / 8;
      const u64 bits = result.settled(read(t.found, address, 8));
      std::memcpy(&t.after.memory[address], &bits, bytes);
      if (returns) t.set_vector(0, lane, bytes == 8 ? Result(old.q) : Result(old.u));
    });
  };
}

#define UPDATES(...) updates(COXA_FORMULA(__VA_ARGS__))

// v[48:49] becomes each lane's address in global memory, or in the aperture of LDS or of private memory.
std::string with_address(const char* base, const char* text) {
  return format("s_mov_b64 s[24:25], {}; v_mad_u64_u32 v[48:49], SPARE, v6, 1, s[24:25]; {}", base, text);
}

// s[24:27] becomes a descriptor of State::memory. `second` and `fourth` are added to those words.
std::string with_buffer(u32 second, u32 records, u32 fourth, const char* text) {
  return format("s_mov_b32 s24, s16; s_pack_lh_b32_b16 s25, s17, {}; s_mov_b32 s26, {}; s_mov_b32 s27, {}; {}", second,
                records, fourth | 0x24000, text);
}

constexpr u32 kRawBounds = 3 << 28;

SNIPPET_TEST("global and flat loads and stores") {
  check_snippets(
      {.prepare = spread_offsets},
      {
          {kAll, "global_load_dwordx4 v[0:3], v6, s[16:17] offset:20", loads(16, at(20))},
          {kAll, "global_load_dwordx3 v[0:2], v6, s[16:17] offset:3", loads(12, at(3))},
          {kAll, "global_load_dwordx2 v[6:7], v6, s[16:17]", loads(8, at(0), nullptr, 6)},
          {kAll, "v_lshrrev_b32 v48, 1, v6; global_load_dwordx2 v[0:1], v48, s[16:17]", loads(8, at(0, 2))},
          {kAll, "v_lshrrev_b32 v48, 2, v6; global_load_dword v0, v48, s[16:17]", loads(4, at(0, 4))},
          {kAll, "v_lshrrev_b32 v48, 3, v6; global_load_ushort v0, v48, s[16:17]", loads(2, at(0, 8))},
          {kAll, "v_lshrrev_b32 v48, 4, v6; global_load_ubyte v0, v48, s[16:17]", loads(1, at(0, 16))},
          {kAll, "v_add_u32 v48, 100, v6; global_load_dword v0, v48, s[16:17] offset:-96", loads(4, at(4))},
          {kAll, "global_load_sbyte v0, v6, s[16:17] offset:1",
           loads(1, at(1), [](const Operand&, u32 data) -> u32 { return signed_bits_of(data, 0, 8); })},
          {kRdna, "global_load_short_d16 v0, v6, s[16:17]",
           loads(2, at(0), [](const Operand& old, u32 data) { return join_halves(data, old.hi); })},
          {kRdna, "global_load_sbyte_d16_hi v0, v6, s[16:17]",
           loads(1, at(0),
                 [](const Operand& old, u32 data) { return join_halves(old.lo, signed_bits_of(data, 0, 8)); })},
          {kAll, with_address("s[16:17]", "global_load_dword v0, v[48:49], off offset:8"), loads(4, at(8))},
          {kAll, with_address("s[16:17]", "flat_load_ushort v0, v[48:49] offset:7"), loads(2, at(7))},
          {kCdna, "global_load_dword a1, v6, s[16:17]; s_waitcnt 0; v_accvgpr_read_b32 v0, a1", loads(4, at(0))},
          {kRdna, "global_load_addtid_b32 v0, s[16:17] offset:8",
           loads(4, [](const Trial&, u32 lane, u32) { return 4 * lane + 8; })},
          {kAll, "global_store_dwordx4 v6, v[0:3], s[16:17] offset:4", stores(16, at(4))},
          {kAll, "global_store_dwordx3 v6, v[0:2], s[16:17]", stores(12, at(0))},
          {kAll, "v_lshrrev_b32 v48, 1, v6; global_store_dwordx2 v48, v[0:1], s[16:17]", stores(8, at(0, 2))},
          {kAll, "v_lshrrev_b32 v48, 2, v6; global_store_dword v48, v0, s[16:17]", stores(4, at(0, 4))},
          {kAll, "v_lshrrev_b32 v48, 3, v6; global_store_short v48, v0, s[16:17]", stores(2, at(0, 8))},
          {kAll, "v_lshrrev_b32 v48, 4, v6; global_store_byte v48, v0, s[16:17]", stores(1, at(0, 16))},
          {kAll, "global_store_short_d16_hi v6, v0, s[16:17] offset:1", stores(2, at(1), 16)},
          {kAll, with_address("s[16:17]", "flat_store_dwordx2 v[48:49], v[0:1] offset:5"), stores(8, at(5))},
          {kAll, "s_mov_b32 s24, 16; s_load_dwordx4 s[0:3], s[16:17], s24 offset:8",
           [](const Trial& t) { std::memcpy(t.after.s.data(), &t.before.memory[24], 16); }},
          {kGfx12, "s_load_b96 s[0:2], s[16:17], 20",
           [](const Trial& t) { std::memcpy(t.after.s.data(), &t.before.memory[20], 12); }},
          {kGfx12, "s_load_i8 s0, s[16:17], 7; s_load_u16 s1, s[16:17], 10",
           [](const Trial& t) {
             t.after.s[0] = signed_bits_of(t.before.memory[7], 0, 8);
             t.after.s[1] = read(t.before, 10, 2);
           }},
          {kGfx12,
           with_buffer(0, 24, kRawBounds, "s_buffer_load_u8 s0, s[24:27], 23; s_buffer_load_i16 s1, s[24:27], 24"),
           [](const Trial& t) {
             t.after.s[0] = t.before.memory[23];
             t.after.s[1] = 0;
           }},
          {kGfx12, "v_add_u32 v48, 70000, v6; global_load_dword v0, v48, s[16:17] offset:-69996", loads(4, at(4))},
          {kGfx12, "s_mov_b32 s24, m0; s_mov_b32 m0, 5; global_load_block v[0:31], v6, s[16:17]; s_mov_b32 m0, s24",
           both(loads(4, at(0)), loads(4, at(8), nullptr, 2))},
          {kGfx12, "s_mov_b32 s24, m0; s_mov_b32 m0, 10; global_store_block v6, v[0:31], s[16:17]; s_mov_b32 m0, s24",
           both(stores(4, at(4), 0, 1), stores(4, at(12), 0, 3))},
          {kGfx12 & kWave32, "global_load_tr_b128 v[0:3], v6, s[16:17]", transposes(16, 8, 8, 8)},
          {kGfx12 & kWave32, "global_load_tr_b64 v[0:1], v6, s[16:17]", transposes(8, 8, 8, 8)},
          {kGfx12 & kRdnaWave64, "global_load_tr_b128 v[0:1], v6, s[16:17]", transposes(16, 8, 8, 8)},
          {kGfx12 & kRdnaWave64, "global_load_tr_b64 v0, v6, s[16:17]", transposes(8, 8, 8, 8)},
          {kCdna, "s_store_dwordx2 s[2:3], s[16:17], 12; s_dcache_wb",
           [](const Trial& t) { std::memcpy(&t.after.memory[12], &t.before.s[2], 8); }},
      });
}

SNIPPET_TEST("buffer addresses and bounds") {
  const auto below = [](u32 size, u32 offset) -> Place {
    return [=](const Trial& t, u32 lane, u32 skip) -> std::optional<u32> {
      const u32 checked = t.before.v[6][lane] + offset + skip;
      return checked + 4 <= size ? std::optional(checked) : std::nullopt;
    };
  };
  const auto record = [](const Trial& t, u32 lane) { return t.before.v[6][lane] / 16; };
  const Place structured = [=](const Trial& t, u32 lane, u32 skip) {
    return record(t, lane) < 40 ? std::optional(record(t, lane) * 24 + 12 + skip) : std::nullopt;
  };
  // Words of eight records lie side by side.
  const Place swizzled = [=](const Trial& t, u32 lane, u32 skip) {
    return record(t, lane) / 8 * 128 + (4 + skip) * 8 + record(t, lane) % 8 * 4;
  };
  const char* const indexed =
      "v_lshrrev_b32 v48, 4, v6; buffer_load_dwordx2 v[0:1], v48, s[24:27], ZERO idxen offset:4";
  check_snippets(
      {.prepare = spread_offsets},
      {
          {kAll,
           with_buffer(0, 2000, kRawBounds,
                       "s_mov_b32 s28, 32; buffer_load_dword v0, v6, s[24:27], s28 offen offset:4"),
           loads(4, at(36))},
          {kAll, with_buffer(0, 520, kRawBounds, "buffer_load_dwordx4 v[0:3], v6, s[24:27], ZERO offen offset:4"),
           loads(16, below(520, 4))},
          {kAll, with_buffer(0, 500, kRawBounds, "buffer_store_dwordx2 v[0:1], v6, s[24:27], ZERO offen"),
           stores(8, below(500, 0))},
          {kAll, with_buffer(0, 64, kRawBounds, "buffer_load_ubyte v0, off, s[24:27], ZERO offset:63"),
           loads(1, [](const Trial&, u32, u32) { return 63; })},
          {kAll,
           with_buffer(24 << 16, 40, 0,
                       "v_lshrrev_b32 v48, 4, v6; v_mov_b32 v49, 8;"
                       "buffer_load_dwordx2 v[0:1], v[48:49], s[24:27], ZERO idxen offen offset:4"),
           loads(8, structured)},
          {kCdna, with_buffer(1u << 31 | 16 << 16, 128, 0, indexed), loads(8, swizzled)},
          {kRdna, with_buffer(1u << 30 | 16 << 16, 128, 0, indexed), loads(8, swizzled)},
          {kAll, with_buffer(0, 2000, kRawBounds, "buffer_atomic_umax v2, v6, s[24:27], ZERO offen"),
           updates(COXA_FORMULA(std::max(d.u, a.u)), false)},
          {kAll, with_buffer(0, 24, kRawBounds, "s_buffer_load_dwordx4 s[0:3], s[24:27], 16"),
           [](const Trial& t) {
             std::memcpy(t.after.s.data(), &t.before.memory[16], 8);
             t.after.s[2] = t.after.s[3] = 0;
           }},
      });
}

SNIPPET_TEST("LDS loads and stores") {
  const auto counted = [](const Trial& t) {
    return static_cast<u32>(std::popcount(t.before.exec << (64 - t.variant.lanes)));
  };
  check_snippets(
      {.memory_is_lds = true, .prepare = spread_offsets},
      {
          {kAll, "ds_read_b128 v[0:3], v6 offset:32", loads(16, at(32))},
          {kAll, "ds_read_i16 v0, v6 offset:2",
           loads(2, at(2), [](const Operand&, u32 data) -> u32 { return signed_bits_of(data, 0, 16); })},
          {kAll, "v_subrev_u32 v48, 64, v6; ds_read_b32 v0, v48 offset:68", loads(4, at(4))},
          {kAll, "ds_read2_b32 v[6:7], v6 offset0:3 offset1:20",
           both(loads(4, at(12), nullptr, 6), loads(4, at(80), nullptr, 7))},
          {kAll, "ds_read2_b64 v[0:3], v6 offset0:1 offset1:2", loads(16, at(8))},
          {kAll, "ds_read2_b32 v[0:1], v6 offset0:2 offset1:3", loads(8, at(8))},
          {kAll, "ds_read2st64_b32 v[0:1], v6 offset1:1", both(loads(4, at(0)), loads(4, at(256), nullptr, 1))},
          {kAll, "ds_read_b32 v0, v6 offset:65000", VECTOR(0)},
          {kAll, "v_and_b32 v48, 0x700, v6; ds_read_b64 v[0:1], v48",
           loads(8, [](const Trial& t, u32 lane, u32 skip) { return (t.before.v[6][lane] & 0x700) + skip; })},
          {kAll, "ds_write_b96 v6, v[0:2] offset:16", stores(12, at(16))},
          {kAll, "ds_write_b8_d16_hi v6, v0 offset:3", stores(1, at(3), 16)},
          {kAll, "ds_write2_b32 v6, v0, v2 offset0:3 offset1:1", both(stores(4, at(12)), stores(4, at(4), 0, 2))},
          {kAll, "ds_write_b32 v6, v0 offset:65000", [](const Trial&) {}},
          {kAll, "ds_wrxchg2_rtn_b32 v[0:1], v6, v1, v0 offset1:1",
           both(loads(8, at(0)), both(stores(4, at(0), 0, 1), stores(4, at(4))))},
          {kAll, with_address("src_shared_base", "flat_load_dwordx2 v[0:1], v[48:49] offset:8"), loads(8, at(8))},
          {kAll, with_address("src_shared_base", "flat_store_short v[48:49], v0"), stores(2, at(0))},
          {kAll, "s_mov_b32 s24, m0; s_mov_b32 m0, 32; ds_write_addtid_b32 v0 offset:8; s_mov_b32 m0, s24",
           stores(4, [](const Trial&, u32 lane, u32) { return 4 * lane + 40; })},
          {kAll, "s_mov_b32 s24, m0; s_mov_b32 m0, 0; ds_append v0 offset:8; s_mov_b32 m0, s24",
           [=](const Trial& t) {
             const u32 total = read(t.before, 8, 4) + counted(t);
             loads(4, [](const Trial&, u32, u32) { return 8; })(t);
             std::memcpy(&t.after.memory[8], &total, 4);
           }},
          {kGfx950, "ds_read_b64_tr_b16 v[0:1], v6", transposes(16, 4, 16, 4)},
          {kGfx950, "ds_read_b64_tr_b8 v[0:1], v6", transposes(8, 8, 16, 8)},
          {kGfx950, "ds_read_b96_tr_b6 v[0:2], v6", transposes(6, 16, 16, 16)},
          {kGfx950, "ds_read_b64_tr_b4 v[0:1], v6", transposes(4, 16, 16, 16)},
          {kFromGfx942, "s_mov_b32 s24, m0; s_mov_b32 m0, 1024; global_load_lds_dword v60, s[16:17]; s_mov_b32 m0, s24",
           [](const Trial& t) {
             t.for_active_lanes(
                 [&](u32 lane) { std::memcpy(&t.after.memory[1024 + 4 * lane], &t.before.memory[4 * lane], 4); });
           }},
      });
}

SNIPPET_TEST("all of gfx950's LDS, and wide loads into it") {
  const auto through_lds = [](const char* load) {
    return format(
        "s_mov_b32 s24, m0; s_mov_b32 m0, 159 * 1024; v_lshlrev_b32 v48, 2, v60; v_add_u32 v48, m0, v48;"
        "ds_write_b128 v48, v[0:3]; {}; s_waitcnt 0; ds_read_b128 v[0:3], v48; s_mov_b32 m0, s24",
        load);
  };
  check_snippets({.lds_bytes = 160 * 1024, .prepare = spread_offsets},
                 {{kGfx950, through_lds("global_load_lds_dwordx4 v6, s[16:17]"), loads(16, at(0))},
                  {kGfx950,
                   with_buffer(0, 2000, 0, "s_mov_b64 s[28:29], s[24:25]; s_mov_b64 s[30:31], s[26:27];") +
                       through_lds("buffer_load_dwordx3 v6, s[28:31], 0 offen lds"),
                   loads(12, at(0))}});
}

SNIPPET_TEST("private memory") {
  constexpr unsigned kArchitected = kAll & ~kGfx90a;
  const auto after_filling = [](const char* text) {
    return format("s_mov_b32 s24, 16; scratch_store_dwordx4 off, v[2:5], s24 offset:4; v_and_b32 v48, 7, v6; {}", text);
  };
  const auto window = [](const Operand& a, const Operand& b, u32 skip) {
    return static_cast<u64>((__uint128_t{b.q} << 64 | a.q) >> 8 * skip);
  };
  check_snippets(
      {},
      {
          {kArchitected, after_filling("scratch_load_dwordx2 v[0:1], off, off offset:24"), VECTOR(window(a, b, 4))},
          {kArchitected, after_filling("scratch_load_ushort v0, off, s24 offset:6"), VECTOR(a.hi)},
          {kArchitected, after_filling("scratch_load_dwordx2 v[0:1], v48, s24 offset:4"),
           VECTOR(window(a, b, c.u % 8))},
          {kArchitected, after_filling("scratch_load_ubyte v0, v48, off offset:20"),
           VECTOR(bits_of(a.q, c.u % 8 * 8, 8))},
          {kArchitected, after_filling("v_and_b32 v48, 4, v6; scratch_load_dwordx2 v[0:1], v48, off offset:20"),
           VECTOR(window(a, b, c.u & 4))},
          {kArchitected,
           after_filling("scratch_store_byte v48, v0, off offset:20; scratch_load_dwordx2 v[0:1], off, off offset:20"),
           VECTOR((a.q & ~(u64{255} << c.u % 8 * 8)) | u64{d.u & 255} << c.u % 8 * 8)},
          {kArchitected,
           after_filling(
               "s_mov_b64 s[24:25], src_private_base; v_mov_b32 v49, s25; flat_load_dword v0, v[48:49] offset:20"),
           VECTOR(static_cast<u32>(window(a, b, c.u % 8)))},
      });
}

void add_global(std::vector<Snippet>& snippets, unsigned variants, const char* name, bool wide, const Model& model) {
  const bool pair = std::string_view(name).starts_with("cmpswap");
  const char* data = wide && pair ? "v[2:5]" : wide ? "v[2:3]" : pair ? "v[48:49]" : "v2";
  const std::string text = format("v_mov_b32 v48, v2; v_mov_b32 v49, v4; global_atomic_{} {}, v6, {}, s[16:17] RETURN",
                                  name, wide ? "v[0:1]" : "v0", data);
  snippets.push_back({variants, text, model});
}

// Half of the lanes expect what memory holds.
void prepare_atomics(const Variant& variant, size_t snippet, State& state) {
  spread_offsets(variant, snippet, state);
  for (u32 lane = 0; lane < 64; lane += 2)
    for (u32 word = 0; word < 2; ++word) state.v[4 + word][lane] = read(state, state.v[6][lane] + 4 * word, 4);
}

void adds_to_one_word(const Trial& t) {
  u32 sum = read(t.before, 0, 4);
  t.for_active_lanes([&](u32 lane) { sum += t.before.v[2][lane]; });
  std::memcpy(t.after.memory.data(), &sum, 4);
}

SNIPPET_TEST("integer atomics") {
  const struct {
    const char* global;
    const char* lds;
    bool wide;
    Model model;
  } operations[] = {
      {"add", "add_rtn_u32", false, UPDATES(d.u + a.u)},
      {"sub_x2", "sub_rtn_u64", true, UPDATES(d.q - a.q)},
      {"smin", "min_rtn_i32", false, UPDATES(std::min(d.i, a.i))},
      {"umax", "max_rtn_u32", false, UPDATES(std::max(d.u, a.u))},
      {"smax_x2", "max_rtn_i64", true, UPDATES(std::max(d.l, a.l))},
      {"umin_x2", "min_rtn_u64", true, UPDATES(std::min(d.q, a.q))},
      {"and", "and_rtn_b32", false, UPDATES(d.u & a.u)},
      {"or_x2", "or_rtn_b64", true, UPDATES(d.q | a.q)},
      {"xor", "xor_rtn_b32", false, UPDATES(d.u ^ a.u)},
      {"inc", "inc_rtn_u32", false, UPDATES(d.u >= a.u ? 0 : d.u + 1)},
      {"dec_x2", "dec_rtn_u64", true, UPDATES(d.q == 0 || d.q > a.q ? a.q : d.q - 1)},
      {"swap", "wrxchg_rtn_b32", false, UPDATES(a.u)},
  };
  const Model exchanges = UPDATES(d.u == b.u ? a.u : d.u);
  const Model exchanges_pair = UPDATES(d.q == b.q ? a.q : d.q);
  std::vector<Snippet> global = {
      {kAll, "v_mov_b32 v48, 0; global_atomic_add v48, v2, s[16:17]", adds_to_one_word},
      {kAll, with_address("s[16:17]", "flat_atomic_add_x2 v[48:49], v[2:3]"), updates(COXA_FORMULA(d.q + a.q), false)},
      {kCdna, "s_atomic_add s0, s[16:17], 0 glc",
       [](const Trial& t) {
         t.after.s[0] = read(t.before, 0, 4);
         const u32 sum = t.after.s[0] + t.before.s[0];
         std::memcpy(t.after.memory.data(), &sum, 4);
       }},
  };
  std::vector<Snippet> lds = {
      {kAll, "v_mov_b32 v48, 0; ds_add_u32 v48, v2", adds_to_one_word},
      {kCdna, "ds_cmpst_rtn_b32 v0, v6, v4, v2", exchanges},
      {kRdna, "ds_cmpstore_rtn_b64 v[0:1], v6, v[2:3], v[4:5]", exchanges_pair},
      {kAll, "ds_rsub_rtn_u32 v0, v6, v2", UPDATES(a.u - d.u)},
      {kAll, "ds_mskor_rtn_b32 v0, v6, v2, v4", UPDATES((d.u & ~a.u) | b.u)},
      {kGfx12, "ds_cond_sub_rtn_u32 v0, v6, v2", UPDATES(d.u >= a.u ? d.u - a.u : d.u)},
      {kGfx12, "ds_sub_clamp_rtn_u32 v0, v6, v2", UPDATES(d.u >= a.u ? d.u - a.u : 0)},
      {kBeforeGfx12, "ds_wrap_rtn_b32 v0, v6, v2, v4", UPDATES(d.u >= a.u ? d.u - a.u : d.u + b.u)},
      {kAll, with_address("src_shared_base", "flat_atomic_xor v[48:49], v2"), updates(COXA_FORMULA(d.u ^ a.u), false)},
  };
  for (const auto& [name, lds_name, wide, model] : operations) {
    add_global(global, kAll, name, wide, model);
    lds.push_back({kAll, format("ds_{} {}", lds_name, wide ? "v[0:1], v6, v[2:3]" : "v0, v6, v2"), model});
  }
  add_global(global, kAll, "cmpswap", false, exchanges);
  add_global(global, kAll, "cmpswap_x2", true, exchanges_pair);
  add_global(global, kRdna, "csub_u32", false, UPDATES(d.u < a.u ? 0 : d.u - a.u));
  check_snippets({.trials = 6, .prepare = prepare_atomics}, global);
  check_snippets({.trials = 6, .memory_is_lds = true, .prepare = prepare_atomics}, lds);
}

// Small whole numbers, whose sums are exact in every format and in any denormal mode.
template <class T>
void prepare_numbers(const Variant& variant, size_t snippet, State& state) {
  const auto numbers = [] {
    std::array<T, 8 / sizeof(T)> values;
    for (T& value : values) value = static_cast<T>(static_cast<i32>(random_word() % 64) - 32);
    return bit_cast<u64>(values);
  };
  spread_offsets(variant, snippet, state);
  for (u32 lane = 0; lane < 64; ++lane) {
    const u64 old = numbers();
    const Operand data(numbers());
    std::memcpy(&state.memory[state.v[6][lane]], &old, sizeof old);
    state.v[2][lane] = data.u;
    state.v[3][lane] = data.u1;
  }
}

SNIPPET_TEST("floating-point atomics") {
  const auto add_bfloats = [](u32 a, u32 b) {
    return bit_cast<u32>(bit_cast<float>(a << 16) + bit_cast<float>(b << 16)) >> 16;
  };
  std::vector<Snippet> floats;
  std::vector<Snippet> doubles;
  std::vector<Snippet> halves;
  add_global(floats, kAll, "add_f32", false, UPDATES(d.f + a.f));
  add_global(floats, kRdna, "min_f32", false, UPDATES(std::min(d.f, a.f)));
  add_global(floats, kFromGfx942 | kGfx12, "pk_add_bf16", false,
             UPDATES(join_halves(add_bfloats(d.lo, a.lo), add_bfloats(d.hi, a.hi))));
  add_global(doubles, kCdna, "add_f64", true, UPDATES(d.d + a.d));
  add_global(doubles, kCdna, "max_f64", true, UPDATES(std::max(d.d, a.d)));
  add_global(halves, kCdna | kGfx12, "pk_add_f16", false, UPDATES(Half(d.h + a.h), Half(d.hh + a.hh)));
  check_snippets({.prepare = prepare_numbers<float>}, floats);
  check_snippets({.prepare = prepare_numbers<double>}, doubles);
  check_snippets({.prepare = prepare_numbers<Half>}, halves);
  check_snippets({.memory_is_lds = true, .prepare = prepare_numbers<float>},
                 {{kAll, "ds_add_rtn_f32 v0, v6, v2", UPDATES(d.f + a.f)},
                  {kAll, "ds_max_rtn_f32 v0, v6, v2", UPDATES(std::max(d.f, a.f))}});
}

}  // namespace
}  // namespace coxa::tests
