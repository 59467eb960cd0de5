#include "base/settings.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cstdlib>

#include "base/host_tools.h"
#include "base/targets.h"
#include "base/text.h"

namespace coxa {
namespace {

constexpr size_t kMaxSoftwareGpus = 8;

std::optional<uint64_t> parse_number(std::string_view text) {
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

bool runs_code(std::string_view name) {
  const std::optional<Target> target = find_target(name);
  return target && info(*target).runs_code;
}

// From gfx10 on, a wave that waits for a page cannot be preempted, so the driver does not let it.
bool has_xnack(std::string_view name) { return info(*find_target(name)).chip.version < 100000; }

// The names of the targets that run code, or of all, as a list between two other texts.
constexpr auto listing_targets(std::string_view before, bool runnable, std::string_view last_joint,
                               std::string_view after) {
  std::array<char, 160 + 16 * std::size(kTargets)> text{};
  auto append = [end = text.begin()](std::string_view part) mutable { end = std::ranges::copy(part, end).out; };
  append(before);
  size_t left = runnable ? kRunnableTargets.size() : std::size(kTargets);
  for (const TargetInfo& target : kTargets) {
    if (runnable && !target.runs_code) continue;
    append(target.name);
    --left;
    append(left > 1 ? ", " : left == 1 ? last_joint : "");
  }
  append(after);
  return text;
}

constexpr auto kValidGpus =
    listing_targets("auto, hardware, or up to 8 of ", true, " and ",
                    ", separated by commas. If all are gfx9, :xnack+ after one turns XNACK on for all");
constexpr auto kValidMachines =
    listing_targets("any of hive, atomics, peers, ipc, apu, vmm and large-bar, each with or without no-, and ", false,
                    " or ", " for a further GPU, separated by commas");

bool parse_gpus(Settings& settings, const std::string& value) {
  if (value == "auto") return true;
  if (value == "hardware") {
    settings.gpu_mode = GpuMode::hardware;
    return true;
  }
  std::vector<std::string> gpus = split(value, ',');
  bool on = false, off = false;
  for (std::string& gpu : gpus) {
    const auto strip = [&](std::string_view feature) {
      const bool present = gpu.ends_with(feature);
      if (present) gpu.resize(gpu.size() - feature.size());
      return present;
    };
    const bool with = strip(":xnack+"), without = !with && strip(":xnack-"), has_ecc = strip(":sramecc+");
    if (!runs_code(gpu) || ((with || without) && !has_xnack(gpu))) return false;
    if (has_ecc && !info(*find_target(gpu)).chip.sram_ecc) return false;
    on |= with;
    off |= without;
  }
  if (gpus.size() > kMaxSoftwareGpus || (on && (off || !std::ranges::all_of(gpus, has_xnack)))) return false;
  settings.gpu_mode = GpuMode::software;
  settings.software_gpus = gpus;
  settings.xnack = on;
  return true;
}

bool parse_memory(Settings& settings, const std::string& value) {
  const size_t digits = std::min(value.find_first_not_of("0123456789"), value.size());
  const std::string unit = value.substr(digits);
  const size_t power = unit.empty() ? 0 : std::string_view("bkmgt").find(unit[0]);
  if (power == std::string_view::npos) return false;
  if (unit.size() > 1 && unit.substr(1) != "b" && unit.substr(1) != "ib") return false;
  const std::optional<uint64_t> count = parse_number(std::string_view(value).substr(0, digits));
  const size_t shift = 10 * power;
  if (!count || *count > (uint64_t{1} << 40) >> shift || *count << shift < uint64_t{256} << 20) return false;
  settings.gpu_memory = *count << shift;
  return true;
}

bool parse_engine(Settings& settings, const std::string& value) {
  if (value == "interpreter") settings.engine = Engine::interpreter;
  if (value == "jit") settings.engine = Engine::jit;
  if (value == "nvidia") settings.engine = Engine::nvidia;
  return value == "auto" || settings.engine != Engine::automatic;
}

bool parse_cpu(Settings& settings, const std::string& value) {
  settings.avx2_only = value == "avx2";
  return value == "auto" || settings.avx2_only;
}

bool parse_strict(Settings& settings, const std::string& value) {
  settings.strict_seed = parse_number(value);
  return settings.strict_seed.has_value();
}

bool parse_machine(Settings& settings, const std::string& value) {
  MachineChoices& machine = settings.machine;
  return std::ranges::all_of(split(value, ','), [&](const std::string& word) {
    if (find_target(word)) {
      machine.listed_gpus.push_back(word);
      return machine.listed_gpus.size() <= kMaxSoftwareGpus;
    }
    const bool absent = word.starts_with("no-");
    const std::string trait = word.substr(absent ? 3 : 0);
    std::optional<bool>* choice = trait == "hive"        ? &machine.hive
                                  : trait == "atomics"   ? &machine.atomics
                                  : trait == "peers"     ? &machine.peers
                                  : trait == "ipc"       ? &machine.ipc
                                  : trait == "apu"       ? &machine.apu
                                  : trait == "large-bar" ? &machine.large_bar
                                  : trait == "vmm"       ? &machine.vmm
                                                         : nullptr;
    if (choice) *choice = !absent;
    return choice != nullptr;
  });
}

bool parse_inject(Settings& settings, const std::string& value) {
  constexpr std::string_view kCalls[] = {"allocation", "mapping", "queue", "event"};
  const std::vector<std::string> parts = split(value, ':');
  if (parts.size() != 2) return false;
  const auto* call = std::ranges::find(kCalls, parts[0]);
  const std::vector<std::string> range = split(parts[1], '-');
  if (call == std::end(kCalls) || range.empty() || range.size() > 2) return false;
  const std::optional<uint64_t> first = parse_number(range.front());
  const std::optional<uint64_t> last = parse_number(range.back());
  if (!first || !last || *first == 0 || *last < *first) return false;
  settings.inject = {static_cast<InjectedFailures::Call>(call - kCalls), *first, *last};
  return true;
}

bool parse_log(Settings& settings, const std::string& value) {
  return std::ranges::all_of(split(value, ','), [&](const std::string& topic) {
    bool* flag = topic == "error" ? &settings.log_errors
                 : topic == "api" ? &settings.log_api
                 : topic == "gpu" ? &settings.log_gpu
                                  : nullptr;
    if (flag) *flag = true;
    return flag != nullptr;
  });
}

bool parse_queues(Settings& settings, const std::string& value) {
  const std::optional<uint64_t> count = parse_number(value);
  if (count) settings.hardware_queues = std::clamp<uint64_t>(*count, 1, 128);
  return count.has_value();
}

bool parse_hidden(Settings& settings, const std::string& value) {
  const std::optional<uint64_t> mebibytes = parse_number(value);
  if (mebibytes) settings.hidden_free_bytes = std::min(*mebibytes, UINT64_MAX >> 20) << 20;
  return mebibytes.has_value();
}

// AMD's runtime refuses no value of its switches, and profiles hold all sorts. What is no number counts as zero.
int lenient_number(const std::string& value) {
  return value == "true" || value == "on" || value == "yes" ? 1 : std::atoi(value.c_str());
}

bool parse_log_level(Settings& settings, const std::string& value) {
  settings.log_errors |= lenient_number(value) >= 1;
  settings.log_api |= lenient_number(value) >= 3;
  return true;
}

template <Serialization Settings::* kind>
bool parse_serialization(Settings& settings, const std::string& value) {
  settings.*kind = {.before = (lenient_number(value) & 1) != 0, .after = (lenient_number(value) & 2) != 0};
  return true;
}

bool parse_blocking(Settings& settings, const std::string& value) {
  settings.kernels.after |= lenient_number(value) != 0;
  return true;
}

bool parse_skip_abort(Settings& settings, const std::string& value) {
  settings.abort_on_fault = lenient_number(value) == 0;
  return true;
}

constexpr const char* kValidSerialization = "1 to wait before, 2 to wait after, or 3 for both";

constexpr struct {
  bool (*parse)(Settings&, const std::string&);
  SettingDescription description;
} kVariables[] = {
    {parse_gpus,
     {"COXA_GPU", "The GPUs: by default AMD's, or a software gfx942 where there is no driver", kValidGpus.data()}},
    {parse_memory,
     {"COXA_GPU_MEMORY", "Each software GPU's memory; by default 4G, or what an NVIDIA GPU has free",
      "a size from 256M to 1T, such as 4G"}},
    {parse_engine, {"COXA_ENGINE", "How a software GPU runs kernels", "auto, interpreter, jit or nvidia"}},
    {parse_cpu, {"COXA_CPU", "The host's vectors that a software GPU uses; the widest by default", "auto or avx2"}},
    {parse_strict,
     {"COXA_STRICT", "Makes a software GPU take every liberty that hardware may", "a whole number, the seed"}},
    {parse_machine,
     {"COXA_MACHINE", "Fixes traits of the software GPUs' machine, which a strict seed would otherwise choose",
      kValidMachines.data()}},
    {parse_inject,
     {"COXA_INJECT", "Makes calls to the driver of a software GPU fail, to test error handling",
      "allocation, mapping, queue or event, then the calls to fail, as in queue:2 or queue:2-5"}},
    {parse_log, {"COXA_LOG", "What to print on standard error", "any of error, api and gpu, separated by commas"}},
    {parse_queues,
     {"GPU_MAX_HW_QUEUES", "The hardware queues that a device's streams aim to share; 4 by default", "a whole number"}},
    {parse_hidden,
     {"HIP_HIDDEN_FREE_MEM", "The MiB of each device's free memory that hipMemGetInfo leaves out", "a whole number"}},
    {parse_log_level, {"AMD_LOG_LEVEL", "Adds to COXA_LOG", "1 or 2 for error, and 3 or more for api too"}},
    {parse_serialization<&Settings::kernels>,
     {"AMD_SERIALIZE_KERNEL", "Makes each launch wait for its stream", kValidSerialization}},
    {parse_serialization<&Settings::copies>,
     {"AMD_SERIALIZE_COPY", "Makes each copy and fill wait for its stream", kValidSerialization}},
    {parse_blocking, {"HIP_LAUNCH_BLOCKING", "Makes each launch wait for its kernel", "0 or 1"}},
    {parse_skip_abort,
     {"HIP_SKIP_ABORT_ON_GPU_ERROR", "Whether the process outlives a GPU fault; it does by default", "0 or 1"}},
};

}  // namespace

Settings Settings::from_environment() {
  Settings settings;
  for (const auto& [parse, description] : kVariables) {
    const char* raw = std::getenv(description.name);
    std::string value;
    for (const unsigned char letter : std::string_view(raw ? raw : "")) {
      if (!std::isspace(letter)) value += static_cast<char>(std::tolower(letter));
    }
    if (!value.empty() && !parse(settings, value) && settings.error.empty()) {
      settings.error = coxa::format("{}={} is not valid. Use {}.", description.name, in_quotes(raw), description.valid);
    }
  }
  // LLVM takes minutes there to compile what the interpreter runs in seconds.
  if (settings.engine == Engine::automatic && under_valgrind()) settings.engine = Engine::interpreter;
  if (settings.engine == Engine::nvidia && settings.gpu_mode == GpuMode::automatic)
    settings.gpu_mode = GpuMode::software;
  return settings;
}

bool Settings::allows_xnack() const {
  return std::ranges::all_of(software_gpus, has_xnack) && std::ranges::all_of(machine.listed_gpus, has_xnack);
}

std::vector<SettingDescription> setting_descriptions() {
  std::vector<SettingDescription> descriptions;
  for (const auto& variable : kVariables) descriptions.push_back(variable.description);
  return descriptions;
}

const Settings& settings() {
  // Never destroyed, since static destructors may still call HIP.
  static const Settings* const instance = new Settings(Settings::from_environment());
  return *instance;
}

}  // namespace coxa
