// Cases for test_runner.py to give the runner, one for each way in which a case can end its batch.
#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <csignal>
#include <cstdlib>
#include <string>

#include "support/process.h"

namespace {

int cases_begun = 0;

}  // namespace

TEST_CASE("passes,[oddly]") { CHECK(++cases_begun > 0); }
TEST_CASE("skips") { SKIP(); }
TEST_CASE("needs-to-be-first") { CHECK(++cases_begun == 1); }
TEST_CASE("fails") { FAIL(); }
TEST_CASE("crashes") { std::raise(SIGKILL); }
TEST_CASE("hangs") { pause(); }
TEST_CASE("forks") {
  CHECK(in_child([] { return 0; }) == 0);
}
TEST_CASE("sets") { CHECK(setenv("TEST_VARIABLE", "1", 1) == 0); }

// As a case does that forks only once HIP has started.
TEST_CASE("forks-late") {
  REQUIRE(std::string(std::getenv("COXA_ENGINE")) != "none");
  CHECK(in_child([] { return 0; }) == 0);
}

TEST_CASE("passes-too") { SUCCEED(); }
TEST_CASE("spoils-exit") {
  CHECK(std::atexit([] { std::_Exit(1); }) == 0);
}
