#include "base/settings.h"

#include <catch2/catch_test_macros.hpp>
#include <cstdlib>

using coxa::Settings;

namespace {

Settings with(const char* name, const char* value) {
  setenv(name, value, 1);
  Settings settings = Settings::from_environment();
  unsetenv(name);
  return settings;
}

}  // namespace

TEST_CASE("letter case and spaces in COXA_GPU do not matter") {
  const Settings settings = with("COXA_GPU", " GFX1100 , gfx90A");
  CHECK(settings.error.empty());
  CHECK(settings.software_gpus == std::vector<std::string>{"gfx1100", "gfx90a"});
  CHECK(with("COXA_GPU", "Hard ware").gpu_mode == coxa::GpuMode::hardware);
}

TEST_CASE("a mistyped COXA_GPU lists the valid values on one line") {
  for (const char* value : {"gfx943", "gfx942,", "auto,gfx942", "x\033[2J"}) {
    const std::string error = with("COXA_GPU", value).error;
    for (const char* valid : {"auto", "hardware", "gfx90a", "gfx942", "gfx1100"})
      CHECK(error.find(valid) != error.npos);
    CHECK(error.find('\033') == error.npos);
  }
}

TEST_CASE("COXA_GPU takes the features of a target ID, and XNACK is on for all GPUs or none") {
  const Settings settings = with("COXA_GPU", "gfx942:sramecc+:xnack+,gfx90a");
  CHECK((settings.error.empty() && settings.xnack));
  CHECK(settings.software_gpus == std::vector<std::string>{"gfx942", "gfx90a"});
  for (const char* value : {"gfx942", "gfx942:xnack-,gfx1100"}) {
    const Settings without = with("COXA_GPU", value);
    CHECK((without.error.empty() && !without.xnack));
  }
  for (const char* value : {"gfx1100:xnack+", "gfx942:xnack+,gfx1100", "gfx942:xnack+,gfx942:xnack-", "gfx942:xnack",
                            "gfx1100:sramecc+", ":xnack+"}) {
    CHECK_FALSE(with("COXA_GPU", value).error.empty());
  }
}

TEST_CASE("COXA_ENGINE=nvidia asks for a software GPU, unless COXA_GPU asks for hardware") {
  setenv("COXA_GPU", "auto", 1);
  const Settings settings = with("COXA_ENGINE", " NVIDIA");
  CHECK(settings.error.empty());
  CHECK(settings.engine == coxa::Engine::nvidia);
  CHECK(settings.gpu_mode == coxa::GpuMode::software);
  CHECK(with("COXA_ENGINE", "jit").gpu_mode == coxa::GpuMode::automatic);
  CHECK(with("COXA_ENGINE", "cuda").error.find("nvidia") != std::string::npos);
  setenv("COXA_GPU", "hardware", 1);
  CHECK(with("COXA_ENGINE", "nvidia").gpu_mode == coxa::GpuMode::hardware);
  unsetenv("COXA_GPU");
}

TEST_CASE("memory sizes take units and stay within limits") {
  CHECK(with("COXA_GPU_MEMORY", "512M").gpu_memory == 512U << 20);
  CHECK(with("COXA_GPU_MEMORY", "16 GiB").gpu_memory == uint64_t{16} << 30);
  for (const char* value : {"1", "G", "-4G", "4X", "2T", "99999999999999999999G", "17179869184G"}) {
    CHECK_FALSE(with("COXA_GPU_MEMORY", value).error.empty());
  }
}

TEST_CASE("COXA_INJECT names a kind of call and one count or a range") {
  const coxa::InjectedFailures range = with("COXA_INJECT", "Queue: 2-5").inject.value();
  CHECK((range.call == coxa::InjectedFailures::Call::queue && range.first == 2 && range.last == 5));
  CHECK(with("COXA_INJECT", "event:7").inject.value().last == 7);
  for (const char* value : {"queue", "queue:", "queue:0", "queue:3-2", "queue:1-", "queue:1-2-3", "disk:1", ":1"}) {
    CHECK_FALSE(with("COXA_INJECT", value).error.empty());
  }
}
