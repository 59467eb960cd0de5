// The parts of the tools that cannot be reached from outside on a machine with no AMD driver, or not at every edge.
#include <catch2/catch_test_macros.hpp>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>

#include "common/agents.h"
#include "hipcc/words.h"

using namespace coxa::tools;

TEST_CASE("The driver's topology gives a target for each GPU node") {
  std::string nodes = std::filesystem::temp_directory_path() / "coxa-nodes-XXXXXX";
  REQUIRE(mkdtemp(nodes.data()));
  int node = 0;
  for (const int version : {0, 90010, 110000, 90402}) {
    const std::filesystem::path folder = nodes + "/" + std::to_string(node++);
    std::filesystem::create_directory(folder);
    std::ofstream(folder / "properties") << "hive_id 18446744073709551615\ngfx_target_version " << version
                                         << "\nvendor_id 4098\n";
  }
  CHECK(hardware_targets(nodes) == Words{"gfx90a", "gfx1100", "gfx942"});
  std::filesystem::remove_all(nodes);
  CHECK(hardware_targets(nodes).empty());
}

TEST_CASE("Words split as a shell splits them") {
  CHECK(split_words(" \t\n").empty());
  CHECK(split_words(R"(-I"a b" 'c\d'  e\ f "" -DX=\"$y\")") == Words{"-Ia b", R"(c\d)", "e f", "", R"(-DX="$y")"});
  CHECK(split_words("'never closed") == Words{"never closed"});
}

TEST_CASE("Any words survive quoting and splitting") {
  constexpr std::string_view kLetters = "a- \n'\"\\$";
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    Words words(random() % 4);
    for (std::string& word : words) {
      for (size_t length = random() % 6; length > 0; --length) word += kLetters[random() % kLetters.size()];
    }
    REQUIRE(split_words(quote_words(words)) == words);
  }
}
