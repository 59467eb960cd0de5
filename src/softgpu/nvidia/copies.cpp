// ROCR cuts copies into pieces, and the queue cuts rectangles into rows. They are put together again here.
#include "softgpu/nvidia/copies.h"

namespace coxa::nvidia {
namespace {

using softgpu::AccessKind;
using softgpu::MemoryFault;

class CardCopier final : public softgpu::Copier {
 public:
  CardCopier(softgpu::Gpu& gpu, Cards& cards) : memory_(gpu.memory), cards_(cards), card_(cards.card_of(gpu.model)) {}

  void copy(uint64_t to, uint64_t from, uint64_t size) override {
    if (!joins(to, from, size)) {
      flush();
      held_ = {.to = to, .from = from, .width = size, .rows = 1};
    }
  }

  void fill(uint64_t address, uint64_t size, uint32_t value, bool words) override {
    flush();
    const InContext current(card_.primary);
    for (uint64_t part = 0; size != 0; address += part, size -= part) {
      const softgpu::Translation entry = memory_.require(address, AccessKind::write);
      part = std::min(size, entry.end - address);
      if (!entry.backing) {
        wait();
        memory_.fill(address, part, value, words);
      } else {
        const Handle handle = stream(address);
        count(words ? cuda.cuMemsetD32Async(address, value, part / 4, handle)
                    : cuda.cuMemsetD8Async(address, value, part, handle),
              address);
      }
    }
  }

  bool is_done() override {
    flush();
    if (stream_ && !stream_->has_reached(last_)) return false;
    if (stream_ && !stream_->failure().ok()) throw MemoryFault{held_.to, AccessKind::write};
    stream_ = nullptr;
    return true;
  }

 private:
  struct Rows {
    uint64_t to, from, width, rows;
    uint64_t to_pitch, from_pitch;
  };
  // As CUDA names some of a GPU's addresses, of which `bytes` lie together.
  struct Side {
    bool on_card;
    uint64_t address, bytes;
    bool is_reachable;
  };

  bool joins(uint64_t to, uint64_t from, uint64_t size) {
    Rows& held = held_;
    if (held.rows == 1 && to == held.to + held.width && from == held.from + held.width) {
      held.width += size;
      return true;
    }
    const auto is_pitch = [&](uint64_t pitch) { return pitch >= size && pitch <= INT32_MAX; };
    if (held.rows == 0 || size != held.width) return false;
    if (held.rows == 1) std::tie(held.to_pitch, held.from_pitch) = std::pair(to - held.to, from - held.from);
    const bool follows = is_pitch(held.to_pitch) && is_pitch(held.from_pitch) &&
                         to == held.to + held.rows * held.to_pitch && from == held.from + held.rows * held.from_pitch;
    held.rows += follows;
    return follows;
  }

  Side side(uint64_t address, uint64_t wanted, AccessKind access, bool pins) {
    const softgpu::Translation entry = memory_.require(address, access);
    if (entry.backing || !pins)
      return {entry.backing != nullptr, address, entry.end - address, entry.backing != nullptr};
    const std::optional<Pins::Range> pinned = cards_.pins.pin(entry, address, wanted);
    return {false, address + entry.offset, (pinned ? pinned->end : entry.end) - address, pinned.has_value()};
  }

  std::pair<Side, Side> sides(uint64_t to, uint64_t to_bytes, uint64_t from, uint64_t from_bytes) {
    const bool pins = memory_.translate(to).backing || memory_.translate(from).backing;
    const Side source = side(from, from_bytes, AccessKind::read, pins);
    return {side(to, to_bytes, AccessKind::write, pins), source};
  }

  Handle stream(uint64_t address) {
    // Once it has been idle, a stream may have gone to a kernel.
    if (stream_ && !stream_->has_work_after(last_)) return stream_->handle;
    const Result<Stream*> idle = card_.contexts.front().idle_stream();
    if (!idle.ok()) throw MemoryFault{address, AccessKind::write};
    stream_ = *idle;
    last_ = stream_->count();
    return stream_->handle;
  }

  void count(int result, uint64_t address) {
    if (result != cu::kSuccess) throw MemoryFault{address, AccessKind::write};
    last_ = stream_->count();
  }

  void wait() {
    if (stream_ && !stream_->has_work_after(last_)) cuda.cuStreamSynchronize(stream_->handle);
  }

  void copy_row(uint64_t to, uint64_t from, uint64_t size) {
    for (uint64_t part = 0; size != 0; to += part, from += part, size -= part) {
      const auto [target, source] = sides(to, size, from, size);
      part = std::min({size, target.bytes, source.bytes});
      if (target.is_reachable && source.is_reachable) {
        const auto start = !target.on_card  ? cuda.cuMemcpyDtoHAsync_v2
                           : source.on_card ? cuda.cuMemcpyDtoDAsync_v2
                                            : cuda.cuMemcpyHtoDAsync_v2;
        count(start(target.address, source.address, part, stream(to)), to);
      } else {
        wait();
        memory_.copy(to, from, part);
      }
    }
  }

  bool copies_together(const Rows& rows) {
    const uint64_t to_bytes = (rows.rows - 1) * rows.to_pitch + rows.width,
                   from_bytes = (rows.rows - 1) * rows.from_pitch + rows.width;
    const auto [target, source] = sides(rows.to, to_bytes, rows.from, from_bytes);
    if (!target.is_reachable || !source.is_reachable || target.bytes < to_bytes || source.bytes < from_bytes)
      return false;
    const auto describe = [](const Side& side, uint64_t pitch) {
      return cu::Copy2d::Side{.memory = side.on_card ? cu::Copy2d::device : cu::Copy2d::host,
                              .on_host = side.address,
                              .on_device = side.address,
                              .pitch = pitch};
    };
    const cu::Copy2d copy = {describe(source, rows.from_pitch), describe(target, rows.to_pitch), rows.width, rows.rows};
    if (cuda.cuMemcpy2DAsync_v2(&copy, stream(rows.to)) != cu::kSuccess) return false;
    last_ = stream_->count();
    return true;
  }

  void flush() {
    const Rows rows = held_;
    if (std::exchange(held_.rows, 0) == 0) return;
    cards_.settle_pins();
    const InContext current(card_.primary);
    if (rows.rows > 1 && copies_together(rows)) return;
    for (uint64_t row = 0; row < rows.rows; ++row)
      copy_row(rows.to + row * rows.to_pitch, rows.from + row * rows.from_pitch, rows.width);
  }

  const softgpu::AddressMap& memory_;
  Cards& cards_;
  Card& card_;
  Rows held_{};
  Stream* stream_ = nullptr;  // while it has work of ours
  uint64_t last_ = 0;
};

}  // namespace

std::unique_ptr<softgpu::Copier> make_copier(softgpu::Gpu& gpu, Cards& cards) {
  return std::make_unique<CardCopier>(gpu, cards);
}

}  // namespace coxa::nvidia
