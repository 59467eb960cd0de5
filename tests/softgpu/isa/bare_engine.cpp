// A library of its own, because the JIT looks for its backend beside the library that holds it.
#include <fstream>
#include <iterator>

#include "base/bits.h"
#include "base/kernel_descriptor.h"
#include "library/elf.h"
#include "softgpu/jit/executor.h"
#include "variants.h"

namespace coxa::tests {
namespace {

// A GPU that reaches a few of the host's ranges, at the host's addresses.
struct BareGpu final : cpu::HostMemory, isa::Services {
  cpu::Region find(uint64_t address) const override {
    for (const cpu::Region& region : regions)
      if (address >= region.begin && address < region.end) return region;
    return {};
  }
  size_t read_some(uint64_t address, std::span<std::byte> bytes) const override {
    const cpu::Region region = find(address);
    const size_t size = region.end == 0 ? 0 : std::min<size_t>(bytes.size(), region.end - address);
    std::copy_n(pointer_to<std::byte>(address), size, bytes.begin());
    return size;
  }
  void interrupt(uint32_t /*payload*/) override {}
  uint64_t clock() const override { return 0; }

  void map(const void* start, size_t size, bool writable) {
    regions.push_back({.begin = address_of(start), .end = address_of(start) + size, .writable = writable});
  }

  std::vector<cpu::Region> regions;
};

// The segments at their addresses. The tests' code needs no relocation.
std::vector<char> image_of(const std::string& file) {
  const auto* header = reinterpret_cast<const Elf64_Ehdr*>(file.data());
  std::vector<char> image;
  for (const Elf64_Phdr& segment :
       std::span(reinterpret_cast<const Elf64_Phdr*>(&file[header->e_phoff]), header->e_phnum)) {
    if (segment.p_type != PT_LOAD) continue;
    image.resize(segment.p_vaddr + segment.p_memsz);
    file.copy(&image[segment.p_vaddr], segment.p_filesz, segment.p_offset);
  }
  return image;
}

}  // namespace

std::string run_on_bare_engine(const Variant& variant, const std::string& code_object, const std::string& kernel,
                               Grid grid, void* data, size_t bytes) {
  std::ifstream stream(code_object);
  const std::string file(std::istreambuf_iterator<char>(stream), {});
  const Result<Elf> elf = Elf::parse(Bytes(reinterpret_cast<Bytes::pointer>(file.data()), file.size()));
  if (!elf.ok()) return std::string(elf.status().message());
  const auto symbol = std::ranges::find(elf->objects(), kernel + ".kd", &Elf::Symbol::name);
  if (symbol == elf->objects().end()) return "there is no such kernel";
  const std::vector<char> image = image_of(file);
  const auto* descriptor = reinterpret_cast<const KernelDescriptor*>(&image[symbol->address]);

  constexpr uint32_t kStackBytes = 4096;
  std::array<void*, 64> arguments = {data};
  isa::Dispatch dispatch = {.packet = {.workgroup_size_x = static_cast<uint16_t>(grid.threads),
                                       .workgroup_size_y = 1,
                                       .workgroup_size_z = 1,
                                       .grid_size_x = grid.blocks_x * grid.threads,
                                       .grid_size_y = grid.blocks_y,
                                       .grid_size_z = 1,
                                       .private_segment_size = descriptor->private_bytes + kStackBytes,
                                       .group_segment_size = descriptor->lds_bytes,
                                       .kernel_object = address_of(descriptor),
                                       .kernarg_address = arguments.data()}};
  dispatch.packet_address = address_of(&dispatch.packet);
  BareGpu gpu;
  gpu.map(image.data(), image.size(), false);
  gpu.map(arguments.data(), sizeof arguments, false);
  gpu.map(&dispatch.packet, sizeof dispatch.packet, false);
  gpu.map(data, bytes, true);

  using State = cpu::Workgroup::State;
  // A compilation in the background could outlast the memory that it reads.
  const Engine engine = settings().engine == Engine::jit ? Engine::jit : Engine::interpreter;
  const auto executor = jit::make_executor(*find_target(variant.target), gpu, gpu, engine);
  const auto launch = executor->prepare(dispatch, nullptr);
  const auto workgroup = executor->make_workgroup();
  for (cpu::Batch rest = {0, launch->workgroup_count()}; rest.next != rest.end;) {
    workgroup->start(*launch, rest.next++);
    State state = State::preempted;
    while (state != State::done && state != State::faulted) state = workgroup->run(20'000, rest);
    if (state == State::faulted) return workgroup->fault().detail;
  }
  return {};
}

}  // namespace coxa::tests
