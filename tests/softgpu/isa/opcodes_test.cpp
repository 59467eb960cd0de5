// Walks the opcodes that LLVM knows for each target, and holds the decoder to LLVM's disassembler.
#include <llvm-c/Disassembler.h>
#include <llvm-c/Target.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <fstream>
#include <iterator>
#include <memory>
#include <set>

#include "base/text.h"
#include "softgpu/interpreter/step_builder.h"
#include "softgpu/isa/definitions.h"
#include "softgpu/isa/translate.h"

namespace coxa::interpreter {
namespace {

using Words = std::array<uint32_t, kLongestInstruction>;

struct Exclusion {
  const char* reason;
  std::vector<std::string_view> name_parts;
};

const Exclusion kExclusions[] = {
    {"Graphics",
     {"v_interp_", "lds_param_", "lds_direct_", "_ordered_", "_gs_reg_", "_screen_", "image_bvh", "ds_bvh", "_msaa_",
      "exp ", "export", "ds_param_", "ds_direct_"}},
    {"Trap handlers and debuggers", {"s_rfe_", "s_setkill", "s_sendmsghalt"}},
    {"Named barriers and dynamic registers", {"s_barrier_init", "s_barrier_join", "s_barrier_leave", "s_alloc_vgpr"}},
    {"Obsolete", {"_fork", "_join", "s_setvskip", "s_subvector_", "s_scratch_", "buffer_store_lds_"}},
};

const Exclusion* exclusion_of(std::string_view name) {
  for (const Exclusion& exclusion : kExclusions)
    for (const std::string_view part : exclusion.name_parts)
      if (std::string(name).append(" ").find(part) != std::string::npos) return &exclusion;
  return nullptr;
}

// A row of the manual's table: how many opcodes of each target `belongs` accepts.
std::string table_row(std::string_view title, const std::function<bool(const Opcode&)>& belongs) {
  std::array<int, std::size(kTargets)> counts{};
  for (const Opcode& opcode : all_opcodes()) counts[static_cast<int>(opcode.target)] += belongs(opcode);
  std::string row = coxa::format("| {} |", title);
  for (const Target target : kRunnableTargets) row += coxa::format(" {} |", counts[static_cast<int>(target)]);
  return row;
}

TEST_CASE("every opcode has semantics or a reason to have none") {
  std::string wrong;
  for (const Opcode& opcode : all_opcodes()) {
    if ((find_definition(opcode) != nullptr) == (exclusion_of(opcode.name) != nullptr))
      wrong += coxa::format("{}:{} ", info(opcode.target).name, opcode.name);
  }
  CHECK(wrong == "");
}

TEST_CASE("the manual's counts of opcodes are current") {
  std::ifstream file(MANUAL);
  const std::string manual(std::istreambuf_iterator<char>(file), {});
  std::vector<std::string> rows = {
      table_row("In all", [](const Opcode&) { return true; }),
      table_row("Implemented", [](const Opcode& opcode) { return find_definition(opcode) != nullptr; })};
  for (const Exclusion& exclusion : kExclusions)
    rows.push_back(
        table_row(exclusion.reason, [&](const Opcode& opcode) { return exclusion_of(opcode.name) == &exclusion; }));
  for (const std::string& row : rows) {
    INFO(row);
    CHECK(manual.find(row) != std::string::npos);
  }
}

class Disassembler {
 public:
  explicit Disassembler(Target target) {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUDisassembler();
    context_ =
        LLVMCreateDisasmCPUFeatures("amdgcn-amd-amdhsa", info(target).name,
                                    family_of(target).true16 ? "+real-true16" : "", nullptr, 0, nullptr, nullptr);
  }
  Disassembler(const Disassembler&) = delete;
  ~Disassembler() { LLVMDisasmDispose(context_); }

  // The size is zero if the words are no well-formed instruction.
  std::pair<size_t, std::string> read(Words words) const {
    std::array<char, 512> buffer{};
    const size_t size = LLVMDisasmInstruction(context_, reinterpret_cast<uint8_t*>(words.data()), sizeof words, 0,
                                              buffer.data(), buffer.size());
    const std::string text = buffer.data();
    return {text.find("/*") == std::string::npos ? size : 0, text};
  }

 private:
  LLVMDisasmContextRef context_;
};

uint32_t random_word() {
  static uint64_t state = 1;
  state = state * 6364136223846793005 + 1442695040888963407;
  return state >> 32;
}

// Unused fields must be zero, so tries range from dense bits to very few.
Words random_instruction(const Format& format, uint32_t opcode, int attempt) {
  Words words;
  for (uint32_t& word : words) {
    word = random_word();
    for (int thinning = 0; thinning < attempt % 4; ++thinning) word &= random_word();
  }
  const uint32_t opcode_mask = ((1u << format.opcode_bits) - 1) << format.opcode_shift;
  words[0] = (words[0] & ~format.mask & ~opcode_mask) | format.match | opcode << format.opcode_shift;
  return words;
}

// gfx9 allows no literal after two words, and LLVM 22's disassembler crashes as it says so.
bool asks_for_third_word(Target target, const Format& format, const Words& words) {
  const auto is_literal = [&](int first) { return (words[1] >> first & 0x1ff) == kLiteral; };
  return (only(info(target).family) & kGfx9) != 0 && format.words == 2 &&
         (is_literal(0) || is_literal(9) || is_literal(18) || is_literal(24));
}

// LLVM 22's disassembler takes gfx9's encoding of v_fma_mix on gfx12, where those bits begin an image instruction.
bool is_misread(Target target, const Words& words) { return info(target).major() == 12 && words[0] >> 23 == 0x1a7; }

// The table of opcodes comes from fixed patterns of operands; these would show one that it had missed.
TEST_CASE("instructions with random operands decode as LLVM decodes them") {
  constexpr uint32_t kAttempts = 40;
  std::set<std::string> problems;
  size_t agreed = 0;
  for (const Target target : kRunnableTargets) {
    const Disassembler llvm(target);
    for (const Format& format : family_of(target).formats) {
      for (uint32_t number = 0; number < kAttempts << format.opcode_bits; ++number) {
        const Words words = random_instruction(format, number / kAttempts, number % kAttempts);
        if (asks_for_third_word(target, format, words)) continue;
        const auto [size, text] = llvm.read(words);
        if (size == 0 || is_misread(target, words)) continue;
        const std::optional<Decoded> decoded = decode(target, words);
        const bool agrees = decoded && decoded->first.size == size && text.find(decoded->first.name()) == 1;
        agreed += agrees;
        if (!agrees) problems.insert(coxa::format("{} {:08x} {:08x} {}", info(target).name, words[0], words[1], text));
      }
    }
  }
  CHECK(join({problems.begin(), problems.end()}, "\n") == "");
  CHECK(agreed > 10 * all_opcodes().size());
}

// A wave with random registers, and with nothing but LDS and private memory to reach.
class Bench : HostMemory, Services {
 public:
  Bench() {
    group_.memory = this;
    group_.services = this;
    group_.lds = lds_.data();
    group_.lds_bytes = lds_.size();
    group_.private_bytes = scratch_.size() / kMaxLanes * 4;
    group_.size = {kMaxLanes, 1, 1};
    group_.running = &frame_.wave;
    frame_.wave.group = &group_;
    frame_.wave.scratch = scratch_.data();
    for (auto& lanes : frame_.wave.vgpr)
      std::ranges::generate(lanes, [] { return random_word() >> random_word() % 32; });
  }

  // False if it faults.
  bool run(Target target, const Block& block) {
    Wave& wave = frame_.wave;
    group_.target = target;
    wave.lanes = block.start.mode.lanes();
    std::ranges::generate(wave.sgpr, [] { return random_word() >> random_word() % 32; });
    if (wave.lanes == 32) wave.sgpr[kExec + 1] = 0;
    const std::vector<Step> steps = make_steps(block);
    const FaultScope scope(group_);
    if (sigsetjmp(group_.on_fault, 0) != 0) return false;
    steps[0].run(frame_, steps.data());
    return true;
  }

 private:
  Region find(uint64_t) const override { return {}; }
  size_t read_some(uint64_t, std::span<std::byte>) const override { return 0; }
  void interrupt(uint32_t) override {}
  uint64_t clock() const override { return 0; }

  Frame frame_{};
  Group group_;
  std::array<uint8_t, 1024> lds_{};
  std::array<uint32_t, 16 * kMaxLanes> scratch_{};
};

TEST_CASE("any operands, in any mode, are rejected, fault or run") {
  constexpr int kAttempts = 24;
  const auto bench = std::make_unique<Bench>();
  std::set<std::string> never_accepted;
  size_t completed = 0;
  for (const Opcode& opcode : all_opcodes()) {
    const Format& format = *std::ranges::find(family_of(opcode.target).formats, opcode.encoding, &Format::encoding);
    bool accepted = exclusion_of(opcode.name) != nullptr;
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
      Words words = random_instruction(format, opcode.number, attempt);
      if (attempt == 0 && format.encoding == Encoding::vop3p) {
        words[0] &= ~0x700;
        words[1] = 1 << 8 | 1 << 17 | 1 << 26;  // vector sources, in the first of their formats
      }
      if (attempt == 0 && format.encoding == Encoding::vop3)
        words[1] = std::string_view(opcode.name).starts_with("v_s_") ? 0 : 1 << 8;  // scalars, but for the first
      const Mode mode = {
          random_word() &
          (Mode::kSettable | (info(opcode.target).has_wave32() ? Mode::kWave32 : 15u << Mode::kIndexedShift))};
      const std::optional<Decoded> decoded = decode(opcode.target, words);
      const size_t size = decoded ? decoded->first.size / 4 : 1;
      const Block block = translate(opcode.target, {0, mode}, std::span(words).first(size));
      const auto computed = std::ranges::count_if(block.nodes, [](const Node& node) { return node.op > Op::read_scc; });
      REQUIRE(computed <= Frame::kTemporaries);
      accepted |= block.exit.kind != Exit::Kind::illegal;
      completed += bench->run(opcode.target, block);
    }
    if (!accepted) never_accepted.insert(opcode.name);
  }
  // The first are illegal by design, and the rest take only a few values in a wide field.
  for (const char* name : {"s_code_end", "v_illegal", "s_sendmsg", "s_sendmsg_rtn_b32", "s_sendmsg_rtn_b64",
                           "s_setreg_b32", "s_setreg_imm32_b32", "s_barrier_wait"})
    never_accepted.erase(name);
  CHECK(join({never_accepted.begin(), never_accepted.end()}, " ") == "");
  CHECK(completed > kAttempts / 2 * all_opcodes().size());
}

TEST_CASE("opcodes that LLVM has withdrawn still run") {
  const auto operations = [](Target target, uint32_t opcode, Op op) {
    const Words words = {0xe000'0000 | opcode << 18};
    return std::ranges::count(translate(target, {}, std::span(words).first(2)).nodes, op, &Node::op);
  };
  for (const uint32_t invalidate : {62, 63}) CHECK(operations(Target::gfx942, invalidate, Op::fence) == 1);
  for (uint32_t load_to_lds = 45; load_to_lds <= 49; ++load_to_lds)
    CHECK(operations(Target::gfx1100, load_to_lds, Op::access) == 2);
}

TEST_CASE("a definition serves only the families that it was written for") {
  CHECK(find_definition({.target = Target::gfx942, .name = "v_cvt_f32_fp8"}));
  CHECK_FALSE(find_definition({.target = Target::gfx1100, .name = "v_cvt_f32_fp8"}));
  CHECK(find_definition({.target = Target::gfx1100, .name = "v_wmma_f32_16x16x16_f16"}));
  CHECK_FALSE(find_definition({.target = Target::gfx942, .name = "v_wmma_f32_16x16x16_f16"}));
  CHECK_FALSE(find_definition({.target = Target::gfx1100, .name = "v_wmma_f32_16x16x16_fp8_fp8"}));
  CHECK_FALSE(find_definition({.target = Target::gfx942, .name = "v_mfma_f32_16x16x32_f16"}));
}

TEST_CASE("a target that runs no code yet has no instruction of an older one") {
  size_t tried = 0;
  for (const TargetInfo& row : kTargets) {
    if (row.runs_code) continue;
    std::set<std::string> inherited;
    for (Opcode opcode : all_opcodes()) {
      opcode.target = *find_target(row.name);
      if (find_definition(opcode)) inherited.insert(opcode.name);
      ++tried;
    }
    CHECK(join({inherited.begin(), inherited.end()}, " ") == "");
  }
  CHECK(tried > 0);
}

TEST_CASE("each target is found by its name") {
  CHECK(find_target("gfx90a") == Target::gfx90a);
  CHECK(find_target("gfx942") == Target::gfx942);
  CHECK(find_target("gfx1100") == Target::gfx1100);
  CHECK(find_target("gfx950") == Target::gfx950);
  CHECK(find_target("gfx1151") == Target::gfx1151);
  CHECK(find_target("gfx1201") == Target::gfx1201);
  CHECK_FALSE(find_target("gfx94"));
}

// Definitions are chosen by family, so two rows of one family must not need different ones.
TEST_CASE("the targets of a family agree on their 8-bit floats and matrix layouts") {
  for (const TargetInfo& one : kTargets)
    for (const TargetInfo& other : kTargets)
      CHECK((one.family != other.family || (one.float8 == other.float8 && one.matrices == other.matrices)));
}

TEST_CASE("an instruction without semantics, or that the target lacks, is named") {
  const auto problem = [](Target target, Words words) { return translate(target, {}, words).exit.problem; };
  CHECK(problem(Target::gfx1100, {0xf8000000}) == "exp is not supported");
  CHECK(problem(Target::gfx1100, {0xd3c50000}) == "0xd3c50000 is no gfx1100 instruction");
}

}  // namespace
}  // namespace coxa::interpreter
