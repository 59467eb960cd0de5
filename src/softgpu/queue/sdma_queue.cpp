#include "softgpu/queue/sdma_queue.h"

#include <algorithm>
#include <array>

#include "softgpu/device/copier.h"

namespace coxa::softgpu {
namespace {

// How much one poll moves before other queues get their turn. A small command counts as kBytesPerCommand.
constexpr uint64_t kBytesPerPoll = 4 * kMiB;
constexpr uint64_t kBytesPerCommand = 256;

// The low half of a command's first word: the operation, with its variant above it.
enum Opcode : uint16_t {
  kNop = 0x0000,
  kCopyLinear = 0x0001,
  kCopyRectangle = 0x0401,
  kFence = 0x0005,
  kTrap = 0x0006,
  kPoll = 0x0008,
  kAtomic = 0x000a,
  kFill = 0x000b,
  kGlobalTimestamp = 0x020d,
  kCacheControl = 0x0111,
};

constexpr uint32_t kAtomicAdd64 = 47;

constexpr uint32_t field(uint32_t word, int low, int width) { return word >> low & ((uint64_t{1} << width) - 1); }

// Whether a polled word has the value that the command's function asks for.
bool compare(uint32_t function, uint32_t value, uint32_t reference) {
  constexpr uint32_t kLess = 1, kEqual = 2, kGreater = 4;
  // Always, <, <=, ==, !=, >= and >.
  constexpr std::array<uint32_t, 8> kAccepted = {
      kLess | kEqual | kGreater, kLess, kLess | kEqual, kEqual, kLess | kGreater, kEqual | kGreater, kGreater};
  return kAccepted[function] & (value < reference ? kLess : value == reference ? kEqual : kGreater);
}

// One side of a rectangular copy, in bytes.
struct Surface {
  uint64_t origin, pitch, slice_pitch;

  uint64_t row(uint64_t y, uint64_t z) const { return origin + y * pitch + z * slice_pitch; }
};

class SdmaQueue final : public Queue {
 public:
  SdmaQueue(Gpu& gpu, const kfd::CreateQueue& args)
      : Queue(gpu),
        ring_(pin<uint32_t>(args.ring, args.ring_size / sizeof(uint32_t)), args.ring_size / sizeof(uint32_t)),
        write_pointer_(*pin<uint64_t>(args.write_pointer)),
        read_pointer_(*pin<uint64_t>(args.read_pointer)) {
    count(&GpuCounts::copy_queues);
    if (auto* engine = dynamic_cast<CopyEngine*>(gpu.engine.get())) copier_ = engine->make_copier();
  }

 private:
  // What running a command gives: its length in words, or this if it must be run again.
  static constexpr uint32_t kUnfinished = 0;

  std::string current_work() const override { return coxa::format("a command of copy queue {}", id()); }

  uint32_t word(uint32_t index) const { return ring_[(position_ / sizeof(uint32_t) + index) & (ring_.size() - 1)]; }
  uint64_t two_words(uint32_t index) const { return uint64_t{word(index + 1)} << 32 | word(index); }

  Progress advance(bool doorbell_rang) override {
    if (doorbell_rang) announced_ = __atomic_load_n(&write_pointer_, __ATOMIC_ACQUIRE);
    spent_ = 0;
    for (uint64_t steps = stride(UINT64_MAX); steps > 0 && position_ < announced_ && spent_ < kBytesPerPoll; --steps) {
      const uint32_t words = run_command();
      if (words == kUnfinished) break;
      done_ = 0;
      spent_ += kBytesPerCommand;
      position_ += words * sizeof(uint32_t);
      __atomic_store_n(&read_pointer_, position_, __ATOMIC_RELEASE);
    }
    const bool is_copying = copier_ && spent_ < kBytesPerPoll && !copier_->is_done();
    return {.moved = spent_ != 0, .unfinished = position_ < announced_ || is_copying, .watching = is_copying};
  }

  uint32_t run_command() {
    const AddressMap& memory = gpu().memory;
    const uint32_t opcode = field(word(0), 0, 16);
    const bool moves_data = opcode == kCopyLinear || opcode == kCopyRectangle || opcode == kFill;
    if (copier_ && !moves_data && opcode != kNop && !copier_->is_done()) return kUnfinished;
    switch (opcode) {
      case kNop:
        return 1 + field(word(0), 16, 14);
      case kCopyLinear:
        return copy_linear() ? 7 : kUnfinished;
      case kCopyRectangle:
        return copy_rectangle() ? 13 : kUnfinished;
      case kFill:
        fill();
        return 5;
      case kPoll:
        return condition_holds() ? 6 : kUnfinished;
      case kFence:
        memory.store_release(two_words(1), word(3));
        return 4;
      case kTrap:
        gpu().interrupt_for(field(word(1), 0, 28));
        return 2;
      case kGlobalTimestamp:
        memory.store_release(two_words(1), gpu().clock());
        return 3;
      case kAtomic:
        if (field(word(0), 25, 7) != kAtomicAdd64) break;
        memory.with<uint64_t>(two_words(1), AccessKind::write,
                              [&](uint64_t& target) { __atomic_fetch_add(&target, two_words(3), __ATOMIC_SEQ_CST); });
        return 8;
      case kCacheControl:
        if (info(gpu().model.target).queues.sdma_cache_control) return 5;
        break;
      default:
        break;
    }
    // A copy queue has no exceptions of its own.
    halt_with_memory_event(coxa::format("{} is not modelled: {:#010x}", current_work(), word(0)), {.imprecise = 1});
    return kUnfinished;
  }

  // The form that polls a register is how ROCR flushes the host data path, which has no counterpart here.
  bool condition_holds() const {
    if (!field(word(0), 31, 1)) return true;
    return compare(field(word(0), 28, 3), gpu().memory.load_acquire<uint32_t>(two_words(1)) & word(4), word(3));
  }

  void copy(uint64_t to, uint64_t from, uint64_t size) {
    spent_ += copier_ ? 1 : std::max(size, kBytesPerCommand);
    count_while_polling(&GpuCounts::copied_bytes, size);
    copier_ ? copier_->copy(to, from, size) : gpu().memory.copy(to, from, size);
  }

  bool copy_linear() {
    if (done_ == 0) count_while_polling(&GpuCounts::copies);
    const uint64_t size = field(word(1), 0, 30) + 1;
    const uint64_t part = copier_ ? size : std::min(size - done_, kBytesPerPoll);
    copy(two_words(5) + done_, two_words(3) + done_, part);
    done_ += part;
    return done_ == size;
  }

  // The widths of a rectangular copy's fields.
  struct Widths {
    int xy, z, pitch, slice_pitch;
  };
  Widths widths() const {
    return info(gpu().model.target).queues.sdma_wide_rectangles ? Widths{16, 14, 16, 32} : Widths{14, 11, 19, 28};
  }

  Surface surface(uint32_t first_word, uint32_t element_shift) const {
    const auto [xy, z, pitch, slice_pitch] = widths();
    Surface surface = {.pitch = (uint64_t{field(word(first_word + 3), 32 - pitch, pitch)} + 1) << element_shift,
                       .slice_pitch = (uint64_t{field(word(first_word + 4), 0, slice_pitch)} + 1) << element_shift};
    surface.origin = two_words(first_word) + (field(word(first_word + 2), 0, xy) << element_shift);
    surface.origin = surface.row(field(word(first_word + 2), 16, xy), field(word(first_word + 3), 0, z));
    return surface;
  }

  bool copy_rectangle() {
    const uint32_t element_shift = field(word(0), 29, 3);
    const Surface from = surface(1, element_shift);
    const Surface to = surface(6, element_shift);
    const uint64_t width = uint64_t{field(word(11), 0, widths().xy) + 1} << element_shift;
    const uint64_t height = field(word(11), 16, widths().xy) + 1;
    const uint64_t rows = height * (field(word(12), 0, widths().z) + 1);
    if (done_ == 0) count_while_polling(&GpuCounts::copies);
    for (; done_ < rows && spent_ < kBytesPerPoll; ++done_) {
      copy(to.row(done_ % height, done_ / height), from.row(done_ % height, done_ / height), width);
    }
    return done_ == rows;
  }

  // At most 4 MiB, of bytes or of aligned words.
  void fill() {
    const bool words = field(word(0), 30, 2) == 2;
    const uint64_t address = words ? align_down(two_words(1), 4) : two_words(1);
    const uint64_t size = align_up(field(word(4), 0, 22) + 1, words ? 4 : 1);
    spent_ += size;
    count_while_polling(&GpuCounts::copies);
    count_while_polling(&GpuCounts::copied_bytes, size);
    copier_ ? copier_->fill(address, size, word(3), words) : gpu().memory.fill(address, size, word(3), words);
  }

  const std::span<const uint32_t> ring_;
  const uint64_t& write_pointer_;
  uint64_t& read_pointer_;
  std::unique_ptr<Copier> copier_;  // null if this thread makes the copies

  // Pointers count bytes, and never wrap.
  uint64_t announced_ = 0;
  uint64_t position_ = 0;
  uint64_t done_ = 0;   // bytes or rows of the command in hand
  uint64_t spent_ = 0;  // in this poll
};

}  // namespace

std::unique_ptr<Queue> make_sdma_queue(Gpu& gpu, const kfd::CreateQueue& args) {
  return std::make_unique<SdmaQueue>(gpu, args);
}

}  // namespace coxa::softgpu
