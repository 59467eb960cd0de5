#include "softgpu/check/sites.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>

#include <algorithm>

#include "base/bits.h"
#include "base/text.h"

namespace coxa::check {
namespace {

constexpr int kDeepestHostStack = 48;

bool is_ours(void* address) {
  Dl_info library = {};
  const std::string_view path = dladdr(address, &library) && library.dli_fname ? library.dli_fname : "";
  return path.find("libamdhip64.so") != path.npos || path.find("libcoxa-gpu.so") != path.npos;
}

}  // namespace

Code::Code(uint64_t base, std::span<const std::byte> file)
    : base(base),
      info(std::vector(pointer_to<char>(address_of(file.data())),
                       pointer_to<char>(address_of(file.data()) + file.size()))) {}

std::shared_ptr<Code> Sites::add_code(uint64_t base, std::span<const std::byte> file) {
  auto code = std::make_shared<Code>(base, file);
  const std::scoped_lock lock(mutex_);
  return codes_[base] = std::move(code);
}

std::shared_ptr<Code> Sites::remove_code(uint64_t base) {
  const std::scoped_lock lock(mutex_);
  const auto entry = codes_.extract(base);
  return entry ? entry.mapped() : nullptr;
}

std::shared_ptr<Code> Sites::find_code(uint64_t address) const {
  const auto next = codes_.upper_bound(address);
  return next == codes_.begin() ? nullptr : std::prev(next)->second;
}

std::shared_ptr<Code> Sites::code_at(uint64_t address) {
  const std::scoped_lock lock(mutex_);
  return find_code(address);
}

uint32_t Sites::find(uint32_t caller, uint64_t pc, uint8_t bytes, const std::function<void(Site&)>& describe) {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<Code> code = find_code(pc);
  const std::tuple key = {code.get(), pc, caller, bytes};
  if (const auto found = site_numbers_.find(key); found != site_numbers_.end()) return found->second;
  if (sites_.size() == 1 << Stamp::kSiteBits) return 0;
  Site site = {std::move(code), pc, caller, bytes};
  if (describe) describe(site);
  return site_numbers_[key] = sites_.add(std::move(site));
}

uint32_t Sites::host_stack(uint64_t interrupted_pc) {
  Stack stack(kDeepestHostStack);
  stack.resize(backtrace(stack.data(), kDeepestHostStack));
  if (interrupted_pc != 0) {
    stack.erase(stack.begin(), std::ranges::find(stack, pointer_to(interrupted_pc)));
    if (!stack.empty()) stack.front() = pointer_to(interrupted_pc + 1);  // as if it were a call's return address
  }
  const std::scoped_lock lock(mutex_);
  const auto [entry, is_new] = stack_numbers_.emplace(std::move(stack), stacks_.size());
  if (is_new) stacks_.push_back(&entry->first);
  return entry->second;
}

bool Sites::is_in_runtime(uint32_t stack) {
  std::unique_lock lock(mutex_);
  const Stack& addresses = *stacks_[stack];
  lock.unlock();
  return std::ranges::any_of(addresses, is_ours);
}

std::vector<SourceFrame> Sites::device_frames(uint32_t site) {
  const std::scoped_lock lock(mutex_);
  std::vector<SourceFrame> frames;
  for (; site != 0 && sites_[site].code; site = sites_[site].caller) {
    const Code& code = *sites_[site].code;
    const uint64_t offset = sites_[site].pc - code.base;
    std::ranges::move(code.info.frames_at(offset), std::back_inserter(frames));
    if (frames.back().file.empty()) frames.back().file = format("{:#x}", offset);
  }
  return frames;
}

std::string Sites::kernel_name(uint32_t entry_site) {
  const std::scoped_lock lock(mutex_);
  const Site& site = sites_[entry_site];
  const std::string descriptor = site.code ? site.code->info.symbol_at(site.pc - site.code->base) : "";
  return demangle(descriptor.substr(0, descriptor.rfind(".kd")));
}

// Without debug information, a frame names the program or library in place of a source file.
std::vector<SourceFrame> Sites::frames_returning_to(void* address) {
  Dl_info symbol = {};
  link_map* library = nullptr;
  if (!dladdr1(address, &symbol, reinterpret_cast<void**>(&library), RTLD_DL_LINKMAP)) return {};
  const std::string path = *library->l_name ? library->l_name : "/proc/self/exe";
  const uint64_t call = address_of(address) - library->l_addr - 1;
  const std::scoped_lock lock(mutex_);
  std::vector<SourceFrame> frames = host_files_.try_emplace(path, path).first->second.frames_at(call);
  if (frames.back().file.empty()) frames.back().file = format("{}+{:#x}", symbol.dli_fname, call);
  return frames;
}

std::vector<SourceFrame> Sites::host_frames(uint32_t stack) {
  if (stack == 0) return {};
  std::unique_lock lock(mutex_);
  const Stack& addresses = *stacks_[stack];
  lock.unlock();

  auto address = std::ranges::find_if_not(addresses, is_ours);
  std::vector<SourceFrame> frames;
  if (Dl_info entry = {}; address != addresses.begin() && dladdr(address[-1], &entry) && entry.dli_sname)
    frames.push_back({.function = entry.dli_sname});
  for (; address != addresses.end() && (frames.empty() || frames.back().function != "main"); ++address)
    std::ranges::move(frames_returning_to(*address), std::back_inserter(frames));
  std::erase_if(frames,
                [](const SourceFrame& frame) { return frame.function.find("__device_stub__") != std::string::npos; });
  return frames;
}

}  // namespace coxa::check
