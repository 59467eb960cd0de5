#include "softgpu/nvidia/kernel.h"

#include <algorithm>
#include <cerrno>

#include "base/bits.h"
#include "base/log.h"
#include "base/settings.h"
#include "softgpu/cpu/clock.h"
#include "softgpu/device/kfd.h"
#include "softgpu/nvidia/compilers.h"

namespace coxa::nvidia {
namespace {

// The driver's cache finds a translation by its text, so that names no address and no kernel.
constexpr const char* kName = "amd_kernel";

}  // namespace

std::vector<std::byte> Snapshot::read_page(uint64_t address) const {
  std::vector<std::byte> page(softgpu::kfd::kPageSize);
  page.resize(memory_.read_some(address, page));
  return page;
}

size_t Snapshot::read_some(uint64_t address, std::span<std::byte> bytes) const {
  size_t done = 0;
  while (done < bytes.size()) {
    const uint64_t skip = (address + done) % softgpu::kfd::kPageSize;
    const auto [page, is_new] = pages_.try_emplace(address + done - skip);
    if (is_new) page->second = read_page(page->first);
    if (page->second.size() <= skip) break;
    const size_t part = std::min(bytes.size() - done, page->second.size() - skip);
    std::copy_n(page->second.begin() + skip, part, bytes.begin() + done);
    done += part;
  }
  return done;
}

bool Snapshot::is_current() const {
  return std::ranges::all_of(pages_, [&](const auto& page) { return read_page(page.first) == page.second; });
}

std::shared_ptr<Kernel> Kernel::compile(Card& card, Target target, const isa::Memory& memory, uint64_t descriptor,
                                        const ptx::Shape& shape) {
  auto kernel = std::make_shared<Kernel>(card, memory);
  start_compiler([=] {
    kernel->failure = kernel->link(target, descriptor, shape);
    kernel->is_compiled_.store(true, std::memory_order_release);
  });
  return kernel;
}

// Unlike loading PTX, this waits for no running kernel.
Status Kernel::link(Target target, uint64_t descriptor, const ptx::Shape& shape) {
  translation = TRY(ptx::translate({target, code, descriptor, kName, card_.capability}, shape));
  const uint64_t start = cpu::system_nanoseconds();
  const std::string text = ptx::module_of({&translation}, card_.capability);
  translation.text = {};

  const InContext current(card_.primary);
  std::array<char, 1024> log{};
  int options[] = {cu::kErrorLog, cu::kErrorLogBytes, cu::kMostRegisters};
  void* values[] = {log.data(), pointer_to(log.size() - 1), pointer_to(translation.function_registers)};
  Handle linker = nullptr;
  TRY(check(cuda.cuLinkCreate_v2(std::size(options), options, values, &linker), "start its compiler"));
  void* binary = nullptr;
  size_t bytes = 0;
  int result = cuda.cuLinkAddData_v2(linker, cu::kPtxInput, text.c_str(), text.size() + 1, kName, 0, nullptr, nullptr);
  if (result == cu::kSuccess) result = cuda.cuLinkComplete(linker, &binary, &bytes);
  binary_.assign(static_cast<std::byte*>(binary), static_cast<std::byte*>(binary) + bytes);
  cuda.cuLinkDestroy(linker);
  if (settings().log_gpu)
    report("the driver compiled {} lines of PTX for the kernel at {:#x} in {} ms", std::ranges::count(text, '\n'),
           descriptor, (cpu::system_nanoseconds() - start) / 1'000'000);
  return check(result, format("compile its translation ({})", log.data()));
}

const Kernel::Function* Kernel::in(const Context& context) const {
  const auto found = std::ranges::find(functions_, &context, &Function::context);
  return found == functions_.end() ? nullptr : &*found;
}

// All that a first launch might wait for is done here.
Status Kernel::load(Context& context) {
  constexpr int kMostLdsBytes = 160 * kKiB, kUsualLdsBytes = 64 * kKiB;
  const InContext current(context.handle);
  Function function = {.context = &context};
  TRY(check(cuda.cuModuleLoadData(&function.module, binary_.data()), "load its translation"));
  Status status = [&]() -> Status {
    TRY(check(cuda.cuModuleGetFunction(&function.handle, function.module, kName), "find its translation"));
    if (cuda.cuFuncSetAttribute(function.handle, cu::kMostDynamicSharedBytes, kMostLdsBytes) != cu::kSuccess)
      cuda.cuFuncSetAttribute(function.handle, cu::kMostDynamicSharedBytes, kUsualLdsBytes);
    int local_bytes = 0;
    size_t limit = 0;
    cuda.cuFuncGetAttribute(&local_bytes, cu::kLocalBytes, function.handle);
    cuda.cuCtxGetLimit(&limit, cu::kStackLimit);
    if (std::cmp_greater(local_bytes, limit))
      TRY(check(cuda.cuCtxSetLimit(cu::kStackLimit, local_bytes),
                format("give every thread of the card {} bytes of private memory", local_bytes)));
    if (translation.addresses.empty()) return {};
    uint64_t constants = 0;
    size_t bytes = 0;
    TRY(check(cuda.cuModuleGetGlobal_v2(&constants, &bytes, function.module, ptx::constants_name(kName).c_str()),
              "find its constants"));
    return card_.write(constants, std::as_bytes(std::span(translation.addresses)), context.handle,
                       TRY(context.idle_stream())->handle)
               ? Status()
               : fail(EIO, "CUDA cannot set its constants");
  }();
  status.ok() ? functions_.push_back(function) : void(cuda.cuModuleUnload(function.module));
  return status;
}

bool Kernel::unload() {
  std::erase_if(functions_, [](const Function& function) {
    if (!function.context->is_idle()) return false;
    const InContext current(function.context->handle);
    cuda.cuModuleUnload(function.module);
    return true;
  });
  return functions_.empty();
}

}  // namespace coxa::nvidia
