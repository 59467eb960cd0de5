// Compiled code: what each target's -O0 and -O3 builds compute must be what the host does.
#include <catch2/catch_template_test_macros.hpp>
#include <catch2/catch_test_macros.hpp>
#include <cstring>
#include <memory>

#include "program.h"
#include "snippet.h"
#include "support/paths.h"

namespace coxa::tests::program {
namespace {

void for_each_build(const std::function<void(const Variant&, const std::string& code_object)>& visit) {
  for (const Variant& variant : kVariants) {
    if (!is_chosen(variant)) continue;
    for (const char* level : {"O0", "O3"}) {
      INFO(variant.name << " at -" << level);
      visit(variant, beside_program(coxa::format("{}-{}.co", variant.name, level)));
    }
  }
}

void run_on_host(const Program& program, Data& data, u32 block) {
  std::vector<Thread> threads(kThreads);
  Shared shared[2] = {};
  for (u32 id = 0; id < kThreads; ++id) {
    threads[id].begin(id, block, data);
    shared[0].slots[id] = shared[1].slots[id] = threads[id].hash;
  }
  for (u32 round = 0; round < kRounds; ++round) {
    for (const int phase : {0, 1})
      for (Thread& thread : threads) program.phases[phase](thread, shared[phase], shared[1 - phase], round);
    for (const Thread& thread : threads) data.hashes[block][thread.id][round] = thread.hash;
  }
}

// The JIT takes minutes over them all, so they come in parts that can run side by side.
constexpr int kParts = 4;

TEMPLATE_TEST_CASE_SIG("random programs give the host's results", "", ((int kPart), kPart), 0, 1, 2, 3) {
  Data start = {};
  for (u32 index = 0; index < kTableSize; ++index)
    start.table[index] = random_value(static_cast<Setup::Data>(index % 4));
  REQUIRE(Program::all);
  int number = 0;
  for (const Program* program = Program::all; program; program = program->next) {
    if (number++ % kParts != kPart) continue;
    Data expected = start;
    for (u32 block = 0; block < kBlocks; ++block) run_on_host(*program, expected, block);
    for_each_build([&](const Variant& variant, const std::string& code_object) {
      Data found = start;
      run_kernel(variant, code_object, program->name, {kBlocks, 1, kThreads}, &found, sizeof found);
      u32 wrong_threads = 0;
      for (u32 block = 0; block < kBlocks; ++block) {
        for (u32 id = 0; id < kThreads; ++id)
          wrong_threads +=
              std::memcmp(found.hashes[block][id], expected.hashes[block][id], sizeof found.hashes[0][0]) != 0;
      }
      INFO(program->name);
      CHECK(wrong_threads == 0);
    });
  }
}

// Empty if every result is right.
template <class T>
std::string first_error(const T (*operands)[2], const T (*expected)[2], const T (*found)[2]) {
  for (u32 index = 0; index < kQuotients; ++index) {
    if (bits(found[index][0]) == bits(expected[index][0]) && bits(found[index][1]) == bits(expected[index][1]))
      continue;
    return coxa::format("{:a} and {:a} give the quotient {:a} and the root {:a}", operands[index][0],
                        operands[index][1], found[index][0], found[index][1]);
  }
  return {};
}

TEST_CASE("division and square root are correctly rounded") {
  const auto start = std::make_unique<Quotients>();
  for (u32 index = 0; index < kQuotients; ++index) {
    const Operand singles(random_value(Setup::Data::floats));
    start->singles[index][0] = singles.f;
    start->singles[index][1] = singles.f1;
    for (f64& operand : start->doubles[index]) operand = bit_cast<f64>(random_value(Setup::Data::doubles));
  }
  const auto expected = std::make_unique<Quotients>(*start);
  for (u32 index = 0; index < kQuotients; ++index) expected->work_out(index);
  for_each_build([&](const Variant& variant, const std::string& code_object) {
    const auto found = std::make_unique<Quotients>(*start);
    run_kernel(variant, code_object, "quotients", {kQuotients / 256, 1, 256}, found.get(), sizeof *found);
    CHECK(first_error(start->singles, expected->singles, found->singles) == "");
    CHECK(first_error(start->doubles, expected->doubles, found->doubles) == "");
  });
}

}  // namespace
}  // namespace coxa::tests::program
