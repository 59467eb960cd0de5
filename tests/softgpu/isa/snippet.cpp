#include "snippet.h"

#include <sys/stat.h>
#include <unistd.h>
#include <utime.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cstdio>
#include <cstring>

#include "support/paths.h"

namespace coxa::tests {
namespace {

// Workgroup (trial, snippet) loads its State, runs its snippet and stores the State.
constexpr char kProgram[] = R"(
.text; .globl test; .p2align 8; .type test,@function
test:
  s_load_dwordx2 s[20:21], s[0:1], 0
  {ids}; s_mov_b32 s22, s3
  s_mul_i32 s3, s3, {trials}; s_add_u32 s2, s2, s3; s_mul_i32 s2, s2, {state_bytes}
  s_waitcnt 0
  s_add_u32 s20, s20, s2; s_addc_u32 s21, s21, 0
  s_add_u32 s16, s20, {memory}; s_addc_u32 s17, s21, 0
  v_lshlrev_b32 v60, 2, v0
  {load}
  s_load_dwordx16 s[0:15], s[20:21], 0
  s_waitcnt 0
  s_mov_bW VCC, {saved_vcc}; s_mov_bW EXEC, {saved_exec}; s_mov_b32 m0, s13
  {snippets}
done:
  s_waitcnt 0
  s_cselect_b32 s12, 1, 0
  s_mov_bW {saved_vcc}, VCC; s_mov_bW {saved_exec}, EXEC; s_mov_b32 s13, m0
  s_mov_bW EXEC, -1
  {store}
  s_endpgm
.rodata; .p2align 6
.amdhsa_kernel test
  .amdhsa_user_sgpr_kernarg_segment_ptr 1; .amdhsa_kernarg_size 8; .amdhsa_system_sgpr_workgroup_id_y 1
  .amdhsa_group_segment_fixed_size {lds_bytes}; .amdhsa_private_segment_fixed_size 64
  .amdhsa_next_free_vgpr 128; .amdhsa_next_free_sgpr 32; .amdhsa_float_denorm_mode_32 3; {directives}
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.target: amdgcn-amd-amdhsa--{target}
amdhsa.kernels:
- {{.name: test, .symbol: test.kd, .kernarg_segment_size: 8, .kernarg_segment_align: 8, .wavefront_size: {lanes},
   .group_segment_fixed_size: {lds_bytes}, .private_segment_fixed_size: 64, .sgpr_count: 32, .vgpr_count: 128,
   .max_flat_workgroup_size: 64, .args: [{{.offset: 0, .size: 8, .value_kind: global_buffer}}]}}
.end_amdgpu_metadata
)";

constexpr u32 kScalarWords = offsetof(State, padding) / 4;

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
}

std::string program_for(const Variant& variant, const Setup& setup, const std::vector<Snippet>& snippets) {
  std::string load;
  std::string store;
  for (u32 word = 0; word < kScalarWords; ++word) store += coxa::format("v_writelane_b32 v61, s{0}, {0};", word);
  store += "global_store_dword v60, v61, s[20:21];";
  for (u32 number = 0; number < setup.registers; ++number) {
    const std::string address = coxa::format("v_add_u32 v61, {}, v60;", offsetof(State, v) + 256 * number);
    load += address + coxa::format("global_load_dword v{}, v61, s[20:21];", number);
    store += address + coxa::format("global_store_dword v61, v{}, s[20:21];", number);
  }
  for (u32 at = 0; setup.memory_is_lds && at < State::kMemoryBytes; at += 4 * variant.lanes) {
    load += coxa::format(
        "global_load_dword v61, v60, s[16:17] offset:{0}; s_waitcnt 0; ds_write_b32 v60, v61 offset:{0};", at);
    store += coxa::format(
        "ds_read_b32 v61, v60 offset:{0}; s_waitcnt 0; global_store_dword v60, v61, s[16:17] offset:{0};", at);
  }
  std::string bodies;
  for (size_t index = 0; index < snippets.size(); ++index) {
    if ((snippets[index].variants & variant.bit) == 0) continue;
    bodies += coxa::format(
        "s_cmp_eq_u32 s22, {0}; s_cbranch_scc0 skip{0}; s_cmp_lg_u32 s12, 0; {1}; s_branch done; skip{0}:;", index,
        snippets[index].text);
  }
  const bool narrow = variant.lanes == 32;
  const std::string directives =
      (variant.bit & kCdna ? ".amdhsa_accum_offset 64" : coxa::format(".amdhsa_wavefront_size32 {:d}", narrow)) +
      (variant.bit == kGfx90a ? "" : "; .amdhsa_enable_private_segment 1");
  const char* ids = variant.bit & kGfx12 ? "s_mov_b32 s2, ttmp9; s_and_b32 s3, ttmp7, 0xffff" : "";
  std::string text = coxa::format(
      kProgram, fmt::arg("trials", setup.trials), fmt::arg("state_bytes", sizeof(State)),
      fmt::arg("memory", offsetof(State, memory)), fmt::arg("load", load), fmt::arg("store", store),
      fmt::arg("saved_vcc", narrow ? "s8" : "s[8:9]"), fmt::arg("saved_exec", narrow ? "s10" : "s[10:11]"),
      fmt::arg("snippets", bodies), fmt::arg("lds_bytes", setup.lds_bytes), fmt::arg("ids", ids),
      fmt::arg("target", variant.target), fmt::arg("lanes", variant.lanes), fmt::arg("directives", directives));
  replace_all(text, ";", "\n");
  replace_all(text, "VCC", narrow ? "vcc_lo" : "vcc");
  replace_all(text, "EXEC", narrow ? "exec_lo" : "exec");
  replace_all(text, "MASK", narrow ? "s0" : "s[0:1]");
  replace_all(text, "SPARE", narrow ? "s30" : "s[30:31]");
  replace_all(text, "ZERO", variant.bit & kGfx12 ? "null" : "0");
  replace_all(text, "RETURN", variant.bit & kGfx12 ? "th:TH_ATOMIC_RETURN" : variant.bit & kFromGfx942 ? "sc0" : "glc");
  replace_all(text, "_bW", narrow ? "_b32" : "_b64");
  return text;
}

// The path of the code object. It is kept under a hash of all that made it, so a later run needs no assembler. Its time
// is that of its last use, which tells the stale ones from the rest.
std::string assembled(const Variant& variant, const std::string& text) {
  const std::string command =
      coxa::format("'{}' -x assembler --target=amdgcn-amd-amdhsa -mcpu={} {} {} -", CLANG, variant.target,
                   variant.lanes == 64 ? "-mwavefrontsize64" : "",
                   variant.bit & kGfx12 ? "-Xclangas -target-feature -Xclangas +real-true16" : "");
  const std::string folder = beside_program("snippets");
  std::string path = coxa::format("{}/{}-{:016x}.co", folder, variant.name, std::hash<std::string>()(command + text));
  if (access(path.c_str(), R_OK) == 0) {
    utime(path.c_str(), nullptr);
    return path;
  }
  mkdir(folder.c_str(), ACCESSPERMS);
  const std::string partial = coxa::format("{}.{}", path, getpid());
  FILE* assembler = popen(coxa::format("{} -o '{}'", command, partial).c_str(), "w");
  REQUIRE(assembler);
  std::fputs(text.c_str(), assembler);
  REQUIRE(pclose(assembler) == 0);
  REQUIRE(std::rename(partial.c_str(), path.c_str()) == 0);
  return path;
}

u64 random_pair() { return u64{random_word()} << 32 | random_word(); }

u32 random_integer() {
  constexpr u32 kEdges[] = {0,          1,          0xffffffff, 0x7fffffff, 0x80000000,
                            0x7fff8000, 0x80007fff, 0xffff,     0xffff0000, 0x800000};
  const u32 choice = random_word() % 8;
  if (choice < 2) return kEdges[random_word() % std::size(kEdges)];
  if (choice == 2) return random_word() % 70;
  return choice == 3 ? static_cast<i32>(random_word()) >> random_word() % 32 : random_word();
}

// The exponent is near that of 1, at either end of its range, or anything. The fraction is often short, to make ties.
u64 random_real(u32 width, u32 fraction_bits) {
  const u64 largest = (u64{1} << (width - 1 - fraction_bits)) - 1;
  const u64 exponents[] = {0,
                           largest,
                           random_word() % 3,
                           largest - random_word() % 3,
                           random_word() % largest,
                           largest / 2 + random_word() % 40 % (largest / 2)};
  const u32 choice = random_word() % 14;
  const u64 exponent = choice < std::size(exponents) ? exponents[choice] : largest / 2 - 4 + random_word() % 8;
  const u32 dropped = random_word() % 3 == 0 ? fraction_bits - random_word() % 4 : 0;
  const u64 fraction = random_pair() >> (64 - fraction_bits) >> dropped << dropped;
  return u64{random_word() & 1} << (width - 1) | exponent << fraction_bits | fraction;
}

void randomise(const Setup& setup, u32 trial, State& state) {
  const auto fill = [&](u32& low, u32& high) {
    const u64 value = random_value(setup.data);
    low = value;
    high = value >> 32;
  };
  for (u32 first = 0; first < state.s.size(); first += 2) fill(state.s[first], state.s[first + 1]);
  for (u32 first = 0; first < setup.registers; first += 2)
    for (u32 lane = 0; lane < 64; ++lane) fill(state.v[first][lane], state.v[first + 1][lane]);
  for (u32 at = 0; setup.prepare && at < State::kMemoryBytes; at += 8) {
    const u64 value = random_value(setup.data);
    std::memcpy(&state.memory[at], &value, sizeof value);
  }
  // Each of these takes another path through an engine.
  const u64 masks[] = {~u64{0}, random_pair(), 1, random_word() % 256, u64{random_word()} << 32, 0xffffffff};
  state.exec = masks[trial < std::size(masks) ? trial : trial % 2];
  state.vcc = random_pair();
  state.scc = random_word() % 2;
  state.m0 = random_word() % 4;
}

bool is_nan(u64 bits, u32 width) {
  const u32 fraction_bits = width == 16 ? 10 : width == 32 ? 23 : 52;
  const u64 magnitudes = (u64{1} << (width - 1)) - 1;
  return (bits & magnitudes) > magnitudes >> fraction_bits << fraction_bits;
}

// Empty if they are equal.
std::string difference(const Trial& trial) {
  const State& wanted = trial.after;
  const State& found = trial.found;
  std::string text;
  const auto note = [&](const std::string& name, u64 expected, u64 actual) {
    if (expected != actual) text += coxa::format("{} is {:#x}, not {:#x}; ", name, actual, expected);
  };
  const auto row = [](const State& state, u32 lane) {
    std::string words;
    for (u32 number = 0; number < 8; ++number)
      words += coxa::format(" {:08x}", lane < 64 ? state.v[number][lane] : state.s[number]);
    return words;
  };
  for (u32 number = 0; number < State::kRegisters; ++number) {
    if (wanted.v[number] == found.v[number]) continue;
    const u32 lane = std::ranges::mismatch(wanted.v[number], found.v[number]).in1 - wanted.v[number].begin();
    note(coxa::format("v{} of lane {}", number, lane), wanted.v[number][lane], found.v[number][lane]);
    return text + "v0 to v7 were" + row(trial.before, lane);
  }
  if (wanted.memory != found.memory) {
    const size_t at = std::ranges::mismatch(wanted.memory, found.memory).in1 - wanted.memory.begin();
    note(coxa::format("byte {}", at), wanted.memory[at], found.memory[at]);
  }
  if (std::memcmp(&wanted, &found, 4 * kScalarWords) == 0) return text;
  for (u32 number = 0; number < wanted.s.size(); ++number)
    note(coxa::format("s{}", number), wanted.s[number], found.s[number]);
  const u64 lanes = ~u64{0} >> (64 - trial.variant.lanes);
  note("VCC", wanted.vcc & lanes, found.vcc & lanes);
  note("EXEC", wanted.exec & lanes, found.exec & lanes);
  note("SCC", wanted.scc, found.scc);
  note("M0", wanted.m0, found.m0);
  return text.empty() ? text : text + "s0 to s7 were" + row(trial.before, 64);
}

void check_variant(const Variant& variant, const Setup& setup, const std::vector<Snippet>& snippets,
                   std::vector<State> before) {
  for (size_t index = 0; setup.prepare && index < before.size(); ++index)
    setup.prepare(variant, index / setup.trials, before[index]);
  const std::string path = assembled(variant, program_for(variant, setup, snippets));
  // Only now: the choice changes no variant's random data, and choosing none assembles them all.
  if (!is_chosen(variant)) return;
  std::vector<State> found = before;
  run_kernel(variant, path, "test", {setup.trials, static_cast<u32>(snippets.size()), variant.lanes}, found.data(),
             found.size() * sizeof(State));

  for (size_t index = 0; index < snippets.size(); ++index) {
    if ((snippets[index].variants & variant.bit) == 0) continue;
    std::string problem;
    for (size_t at = index * setup.trials; problem.empty() && at < (index + 1) * setup.trials; ++at) {
      State after = before[at];
      const Trial trial = {variant, before[at], after, found[at]};
      snippets[index].model(trial);
      problem = difference(trial);
    }
    INFO(variant.name << ": " << snippets[index].text << "\n" << problem);
    CHECK(problem.empty());
  }
}

}  // namespace

Operand::Operand(u64 bits)
    : q(bits),
      l(bits),
      d(bit_cast<double>(bits)),
      u(bits),
      u1(bits >> 32),
      i(bits),
      f(bit_cast<float>(u)),
      f1(bit_cast<float>(u1)),
      lo(u & 0xffff),
      hi(u >> 16),
      slo(static_cast<int16_t>(lo)),
      shi(static_cast<int16_t>(hi)),
      h(bit_cast<Half>(static_cast<u16>(lo))),
      hh(bit_cast<Half>(static_cast<u16>(hi))) {}

Result Result::with_flag(bool holds) const {
  Result result = *this;
  result.flag = holds;
  return result;
}

Result Result::within(u32 units) const {
  Result result = *this;
  result.slack = units;
  return result;
}

u64 Result::settled(u64 found) const {
  const u32 item = kind == Kind::halves ? 16 : kind == Kind::floats ? 32 : 64;
  u64 chosen = width == 16 ? bits | (found & 0xffff0000) : bits;
  for (u32 first = 0; kind != Kind::bits && first < width; first += item) {
    const u64 mask = ~u64{0} >> (64 - item);
    const u64 a = bits >> first & mask;
    const u64 b = found >> first & mask;
    if (is_nan(a, item) ? is_nan(b, item) : std::max(a, b) - std::min(a, b) <= slack) chosen ^= (a ^ b) << first;
  }
  return chosen;
}

void Trial::for_active_lanes(const std::function<void(u32)>& visit) const {
  for (u32 lane = 0; lane < variant.lanes; ++lane)
    if (active(lane)) visit(lane);
}

Operand Trial::vector(u32 first, u32 lane) const {
  return Operand(u64{before.v[first + 1][lane]} << 32 | before.v[first][lane]);
}

Operand Trial::scalar(u32 first) const { return Operand(u64{before.s[first + 1]} << 32 | before.s[first]); }

void Trial::set_vector(u32 first, u32 lane, const Result& result) const {
  const u64 upper = result.width == 64 ? found.v[first + 1][lane] : 0;
  const u64 bits = result.settled(upper << 32 | found.v[first][lane]);
  for (u32 word = 0; 32 * word < result.width; ++word) after.v[first + word][lane] = bits >> 32 * word;
}

Model vector_model(const Formula& formula) {
  return [=](const Trial& t) {
    const auto result = [&](u32 lane) {
      return formula(t.vector(0, lane), t.vector(2, lane), t.vector(4, lane), t.vector(6, lane),
                     t.before.vcc >> lane & 1);
    };
    if (result(0).flag >= 0) t.after.vcc = 0;
    t.for_active_lanes([&](u32 lane) {
      const Result wanted = result(lane);
      t.set_vector(0, lane, wanted);
      t.after.vcc |= u64{wanted.flag > 0} << lane;
    });
  };
}

Model scalar_model(const Formula& formula) {
  return [=](const Trial& t) {
    const Result wanted = formula(t.scalar(0), t.scalar(2), t.scalar(4), t.scalar(6), t.before.scc != 0);
    const u64 bits = wanted.settled(u64{t.found.s[1]} << 32 | t.found.s[0]);
    for (u32 word = 0; 32 * word < wanted.width; ++word) t.after.s[word] = bits >> 32 * word;
    if (wanted.flag >= 0) t.after.scc = wanted.flag;
  };
}

void check_snippets(const Setup& setup, const std::vector<Snippet>& snippets) {
  std::vector<State> states(snippets.size() * setup.trials);
  for (size_t index = 0; index < states.size(); ++index) randomise(setup, index % setup.trials, states[index]);
  for (const Variant& variant : kVariants) {
    if (std::ranges::any_of(snippets, [&](const Snippet& snippet) { return (snippet.variants & variant.bit) != 0; }))
      check_variant(variant, setup, snippets, states);
  }
}

u32 random_word() {
  static u64 state = 1;
  state = state * 6364136223846793005 + 1442695040888963407;
  return state >> 32;
}

u64 random_value(Setup::Data data) {
  if (data == Setup::Data::doubles) return random_real(64, 52);
  if (data == Setup::Data::floats) return random_real(32, 23) << 32 | random_real(32, 23);
  if (data == Setup::Data::integers) return u64{random_integer()} << 32 | random_integer();
  u64 halves = 0;
  for (int part = 0; part < 4; ++part) halves = halves << 16 | random_real(16, 10);
  return halves;
}

i64 held(i64 value, i64 least, i64 most) { return std::clamp(value, least, most); }
u32 bits_of(u64 value, u32 first, u32 width) { return value >> first & ((u64{1} << width) - 1); }

i32 signed_bits_of(u64 value, u32 first, u32 width) {
  return width == 0 ? 0 : static_cast<i32>(bits_of(value, first, width) << (32 - width)) >> (32 - width);
}

u32 join_halves(i64 low, i64 high) { return (low & 0xffff) | high << 16; }

}  // namespace coxa::tests
