// The GPUs that the software GPU can be. A target is a row of kTargets, and all that differs between targets follows
// from its row.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string_view>

namespace coxa {

// In the order of kTargets.
enum class Target : uint8_t { gfx90a, gfx942, gfx1100, gfx950, gfx1201, gfx1151 };

// The targets of a family share their encodings, and the meaning of each instruction that they have.
enum class Family : uint8_t { cdna2, cdna3, rdna3, cdna4, rdna4, rdna3_5 };

// The 8-bit floats. FNUZ ones have no infinity, one zero and one NaN; OCP ones have other biases, and two zeros.
enum class Float8 : uint8_t { none, fnuz, ocp };

// How the items of a matrix lie in a wave's lanes.
enum class MatrixLayout : uint8_t {
  mfma,             // the lanes share out the items of A and B
  wmma_whole_rows,  // each lane holds a whole row of A, and a whole column of B
  wmma_half_rows,   // two lanes share each of those
};

struct TargetInfo {
  // What limits the waves that are resident.
  struct ComputeUnit {
    uint32_t simds;
    uint32_t waves_per_simd;
    uint32_t lds_bytes;         // which is also the most that one workgroup may have
    uint32_t lds_granule;       // the step in which workgroups take it
    uint32_t vector_registers;  // of a SIMD, in waves of 64; waves of 32 have twice as many, and twice the step
    uint32_t vector_granule;
    uint32_t scalar_registers;  // of a SIMD; zero if each wave slot has its own
    uint32_t per_processor;     // the units of a workgroup processor, whose SIMDs and LDS one workgroup may span

    constexpr uint32_t waves() const { return simds * waves_per_simd; }
    constexpr uint32_t vector_register_bytes() const { return simds * vector_registers * 64 * 4; }
  };

  // What the driver reports.
  struct Chip {
    uint32_t version;
    uint32_t pci_device;
    uint32_t drm_family;
    uint32_t l1_kib, l2_kib, cache_line, bus_width;
    bool xgmi, sram_ecc;
  };

  // The room that the driver demands on a queue's control stack, for waves that are preempted.
  struct ControlStack {
    uint32_t waves_per_unit, most_waves, bytes_per_wave;
  };

  // What its queues accept and demand.
  struct Queues {
    bool barrier_value_packet;
    bool sdma_cache_control;
    bool sdma_wide_rectangles;  // their commands give 16 bits to coordinates, and as few to pitches
    bool prefetches_arguments;  // as it does code, so that they must be executable
  };

  const char* name;
  bool runs_code;  // otherwise the driver can only list it
  Family family;
  uint32_t least_wave_size;  // every target also has waves of 64
  Float8 float8;
  MatrixLayout matrices;
  ComputeUnit unit;
  Chip chip;
  ControlStack control_stack;
  Queues queues;

  constexpr uint32_t major() const { return chip.version / 10000; }
  constexpr bool has_wave32() const { return least_wave_size == 32; }
};

// clang-format off
inline constexpr TargetInfo kTargets[] = {
    {.name = "gfx90a", .runs_code = true, .family = Family::cdna2, .least_wave_size = 64,
     .float8 = Float8::none, .matrices = MatrixLayout::mfma,
     .unit = {.simds = 4, .waves_per_simd = 8, .lds_bytes = 65536, .lds_granule = 512,
              .vector_registers = 512, .vector_granule = 8, .scalar_registers = 800, .per_processor = 1},
     .chip = {.version = 90010, .pci_device = 0x740f, .drm_family = 141,
              .l1_kib = 16, .l2_kib = 8192, .cache_line = 128, .bus_width = 4096, .xgmi = true, .sram_ecc = true},
     .control_stack = {.waves_per_unit = 40, .most_waves = 512, .bytes_per_wave = 8},
     .queues = {.barrier_value_packet = true, .sdma_cache_control = false,
                .sdma_wide_rectangles = false, .prefetches_arguments = false}},

    {.name = "gfx942", .runs_code = true, .family = Family::cdna3, .least_wave_size = 64,
     .float8 = Float8::fnuz, .matrices = MatrixLayout::mfma,
     .unit = {.simds = 4, .waves_per_simd = 8, .lds_bytes = 65536, .lds_granule = 512,
              .vector_registers = 512, .vector_granule = 8, .scalar_registers = 800, .per_processor = 1},
     .chip = {.version = 90402, .pci_device = 0x74a1, .drm_family = 141,
              .l1_kib = 32, .l2_kib = 4096, .cache_line = 128, .bus_width = 8192, .xgmi = true, .sram_ecc = true},
     .control_stack = {.waves_per_unit = 40, .most_waves = 512, .bytes_per_wave = 8},
     .queues = {.barrier_value_packet = true, .sdma_cache_control = false,
                .sdma_wide_rectangles = false, .prefetches_arguments = false}},

    {.name = "gfx1100", .runs_code = true, .family = Family::rdna3, .least_wave_size = 32,
     .float8 = Float8::none, .matrices = MatrixLayout::wmma_whole_rows,
     .unit = {.simds = 2, .waves_per_simd = 16, .lds_bytes = 65536, .lds_granule = 1024,
              .vector_registers = 768, .vector_granule = 12, .scalar_registers = 0, .per_processor = 2},
     .chip = {.version = 110000, .pci_device = 0x744c, .drm_family = 145,
              .l1_kib = 32, .l2_kib = 6144, .cache_line = 128, .bus_width = 384, .xgmi = false, .sram_ecc = false},
     .control_stack = {.waves_per_unit = 32, .most_waves = UINT32_MAX, .bytes_per_wave = 12},
     .queues = {.barrier_value_packet = false, .sdma_cache_control = true,
                .sdma_wide_rectangles = false, .prefetches_arguments = true}},

    {.name = "gfx950", .runs_code = true, .family = Family::cdna4, .least_wave_size = 64,
     .float8 = Float8::ocp, .matrices = MatrixLayout::mfma,
     .unit = {.simds = 4, .waves_per_simd = 8, .lds_bytes = 163840, .lds_granule = 1280,
              .vector_registers = 512, .vector_granule = 8, .scalar_registers = 800, .per_processor = 1},
     .chip = {.version = 90500, .pci_device = 0x75a3, .drm_family = 141,
              .l1_kib = 32, .l2_kib = 4096, .cache_line = 128, .bus_width = 8192, .xgmi = true, .sram_ecc = true},
     .control_stack = {.waves_per_unit = 40, .most_waves = 512, .bytes_per_wave = 8},
     .queues = {.barrier_value_packet = true, .sdma_cache_control = false,
                .sdma_wide_rectangles = false, .prefetches_arguments = false}},

    {.name = "gfx1201", .runs_code = true, .family = Family::rdna4, .least_wave_size = 32,
     .float8 = Float8::ocp, .matrices = MatrixLayout::wmma_half_rows,
     .unit = {.simds = 2, .waves_per_simd = 16, .lds_bytes = 65536, .lds_granule = 1024,
              .vector_registers = 768, .vector_granule = 12, .scalar_registers = 0, .per_processor = 2},
     .chip = {.version = 120001, .pci_device = 0x7550, .drm_family = 152,
              .l1_kib = 32, .l2_kib = 8192, .cache_line = 256, .bus_width = 256, .xgmi = false, .sram_ecc = false},
     .control_stack = {.waves_per_unit = 32, .most_waves = UINT32_MAX, .bytes_per_wave = 12},
     .queues = {.barrier_value_packet = false, .sdma_cache_control = true,
                .sdma_wide_rectangles = true, .prefetches_arguments = true}},

    {.name = "gfx1151", .runs_code = false, .family = Family::rdna3_5, .least_wave_size = 32,
     .float8 = Float8::none, .matrices = MatrixLayout::wmma_whole_rows,
     .unit = {.simds = 2, .waves_per_simd = 16, .lds_bytes = 65536, .lds_granule = 1024,
              .vector_registers = 768, .vector_granule = 12, .scalar_registers = 0, .per_processor = 2},
     .chip = {.version = 110501, .pci_device = 0x1586, .drm_family = 150,
              .l1_kib = 32, .l2_kib = 2048, .cache_line = 128, .bus_width = 256, .xgmi = false, .sram_ecc = false},
     .control_stack = {.waves_per_unit = 32, .most_waves = UINT32_MAX, .bytes_per_wave = 12},
     .queues = {.barrier_value_packet = false, .sdma_cache_control = true,
                .sdma_wide_rectangles = false, .prefetches_arguments = true}},
};
// clang-format on

constexpr const TargetInfo& info(Target target) { return kTargets[static_cast<int>(target)]; }

// Those that run code, in the order of the table.
inline constexpr auto kRunnableTargets = [] {
  std::array<Target, std::ranges::count(kTargets, true, &TargetInfo::runs_code)> targets{};
  for (size_t row = 0, found = 0; row < std::size(kTargets); ++row)
    if (kTargets[row].runs_code) targets[found++] = static_cast<Target>(row);
  return targets;
}();

constexpr std::optional<Target> find_target(std::string_view name) {
  for (size_t row = 0; row < std::size(kTargets); ++row)
    if (name == kTargets[row].name) return static_cast<Target>(row);
  return std::nullopt;
}

}  // namespace coxa
