// coxa ptx: prints what the NVIDIA engine would make of a file's kernels.
#include <cctype>
#include <cerrno>
#include <iostream>
#include <set>

#include "base/log.h"
#include "coxa/commands.h"
#include "coxa/device_code.h"
#include "library/elf.h"
#include "library/target_id.h"
#include "softgpu/nvidia/ptx/translate.h"

namespace coxa::tools {
namespace {

// A code object as ROCR's loader would leave it.
class LoadedCode final : public isa::Memory {
 public:
  static constexpr uint64_t kBase = uint64_t{0x7f00} << 32;

  explicit LoadedCode(const Elf& elf) : image_(elf.loaded_at(kBase)) {}

  size_t read_some(uint64_t address, std::span<std::byte> bytes) const override {
    if (address - kBase >= image_.size()) return 0;
    const size_t count = std::min<size_t>(bytes.size(), image_.size() - (address - kBase));
    std::copy_n(image_.begin() + (address - kBase), count, bytes.begin());
    return count;
  }

 private:
  std::vector<std::byte> image_;
};

class Printer {
 public:
  Printer(Target target, const PtxOptions& options) : target_(target), options_(options) {}

  Status add(const CodeObject& code) {
    const Elf elf = TRY(Elf::parse(code.file.bytes));
    const LoadedCode memory(elf);
    for (const KernelInfo& kernel : code.metadata.kernels) {
      const std::string name = demangle(kernel.name);
      if (!is_chosen(kernel.name, name)) continue;
      const auto descriptor = std::ranges::find(elf.objects(), kernel.descriptor_symbol, &Elf::Symbol::name);
      if (descriptor == elf.objects().end()) continue;
      const ptx::Source source = {target_, memory, LoadedCode::kBase + descriptor->address, identifier(kernel.name),
                                  options_.card};
      Result<ptx::Translation> translation = ptx::translate(source, shape_of(kernel));
      if (translation.ok()) {
        translations_.push_back(*std::move(translation));
        continue;
      }
      report("cannot translate kernel {}: {}", in_quotes(name), translation.status().message());
      refused_ = true;
    }
    return {};
  }

  bool has_kernels() const { return refused_ || !translations_.empty(); }

  int print() const {
    std::vector<const ptx::Translation*> all;
    for (const ptx::Translation& translation : translations_) all.push_back(&translation);
    std::cout << ptx::module_of(all, options_.card);
    return refused_;
  }

 private:
  // A name may lack its namespaces, and a template's its result.
  bool is_chosen(const std::string& symbol, const std::string& demangled) const {
    const size_t at = demangled.find(options_.kernel + "(");
    const bool is_named = at != std::string::npos && (at == 0 || demangled[at - 1] == ':' || demangled[at - 1] == ' ');
    return options_.kernel.empty() || options_.kernel == symbol || is_named;
  }

  // Each translation unit may have a kernel of the same name.
  std::string identifier(std::string name) {
    std::ranges::replace_if(name, [](unsigned char letter) { return !std::isalnum(letter); }, '_');
    name.insert(0, "kernel_");
    while (!names_.insert(name).second) name += '_';
    return name;
  }

  ptx::Shape shape_of(const KernelInfo& kernel) const {
    constexpr uint32_t kUsualThreads = 256, kUsualStackBytes = 1024;
    ptx::Shape shape = {.workgroup = {std::clamp(kernel.max_threads, 1u, kUsualThreads), 1, 1},
                        .private_bytes = static_cast<uint32_t>(
                            align_up(kernel.private_bytes + kernel.dynamic_stack * kUsualStackBytes, 16))};
    std::ranges::copy(options_.block, shape.workgroup.begin());
    return shape;
  }

  const Target target_;
  const PtxOptions& options_;
  std::vector<ptx::Translation> translations_;
  std::set<std::string> names_;
  bool refused_ = false;
};

Result<int> translate_file(const std::string& path, const std::string& gpu, const PtxOptions& options) {
  const std::optional<Target> target = find_target(processor_of(gpu));
  if (!target || !info(*target).runs_code)
    return fail(EINVAL, "{} is no target that a software GPU runs", in_quotes(gpu));
  uint64_t threads = 1;
  for (const uint32_t size : options.block) threads *= size;
  if (threads > 1024) return fail(EINVAL, "a block has at most 1024 threads");

  Printer printer(*target, options);
  for (const SharedBytes& image : TRY(read_images(path))) {
    const std::vector<CodeObject> objects = TRY(code_objects_of(image));
    const auto fit = [&](const CodeObject& code) {
      return target_fit(processor_of(code.metadata.target), processor_of(gpu));
    };
    if (const auto best = std::ranges::max_element(objects, {}, fit); best != objects.end() && fit(*best) != 0)
      TRY(printer.add(*best));
  }
  if (printer.has_kernels()) return printer.print();
  return fail(ENOENT, "it has no kernel {}for {}", options.kernel.empty() ? "" : in_quotes(options.kernel) + " ", gpu);
}

}  // namespace

int print_ptx(const std::string& path, const std::string& gpu, const PtxOptions& options) {
  const Result<int> status = translate_file(path, gpu, options);
  if (!status.ok()) report("cannot translate {}: {}", in_quotes(path), status.status().message());
  return status.ok() ? *status : 1;
}

}  // namespace coxa::tools
