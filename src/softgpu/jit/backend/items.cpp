#include "softgpu/jit/backend/items.h"

#include <bit>

namespace coxa::jit {
namespace {

// The host's vectors are made of chunks, within which shuffles are cheapest.
constexpr uint32_t kChunkBytes = 16;

uint32_t element_bytes(Value vector) { return LLVMGetIntTypeWidth(LLVMGetElementType(LLVMTypeOf(vector))) / 8; }

}  // namespace

Value Items::address_of_lane(const View& view, uint32_t lane) {
  const Layout layout = view.layout;
  const Value number = b_.binary(LLVMAdd, first_, lane);
  if (layout.piece >= lanes_) return b_.at(view.address, b_.binary(LLVMMul, number, layout.stride));
  const Value piece = b_.binary(LLVMLShr, number, std::countr_zero(layout.piece));
  const Value address = b_.at(view.address, LLVMIsNull(piece) ? piece : b_.binary(LLVMMul, piece, view.piece_stride));
  if (layout.piece <= width_) return address;
  return b_.at(address, b_.binary(LLVMMul, b_.binary(LLVMAnd, number, layout.piece - 1), layout.stride));
}

// Within each chunk, element j of row i trades places with element i of row j.
std::vector<Value> Items::transpose(std::vector<Value> rows, uint32_t element) {
  const uint32_t side = kChunkBytes / element, lanes = Builder::lanes_of(rows[0]);
  const auto interleave = [&](Value a, Value b, uint32_t run, bool upper) {
    std::vector<uint32_t> picks;
    for (uint32_t lane = 0; lane < lanes; ++lane) {
      const uint32_t place = lane % side;
      picks.push_back(place / run % 2 * lanes + lane - place + upper * side / 2 + place / (2 * run) * run +
                      place % run);
    }
    return b_.shuffle(a, b, picks);
  };
  if (side == 2) return {interleave(rows[0], rows[1], 1, false), interleave(rows[0], rows[1], 1, true)};
  std::vector<Value> columns;
  for (const bool upper : {false, true}) {
    const Value a = interleave(rows[0], rows[1], 1, upper), b = interleave(rows[2], rows[3], 1, upper);
    columns.insert(columns.end(), {interleave(a, b, 2, false), interleave(a, b, 2, true)});
  }
  return columns;
}

// All the elements of items that nearly fill a chunk.
std::vector<Value> Items::read_chunks(Value address, Layout layout, uint32_t element, uint32_t lanes) {
  const uint32_t side = kChunkBytes / element;
  std::vector<Value> rows;
  for (uint32_t row = 0; row < side; ++row) {
    std::vector<Value> chunks;
    for (uint32_t lane = row; lane < lanes; lane += side) {
      const uint32_t words = lane + 1 < lanes ? kChunkBytes / 4 : layout.words();
      const Value item = b_.load(b_.integer(32, words), b_.at(address, lane * layout.stride));
      chunks.push_back(b_.cast(LLVMBitCast, b_.shuffle(item, item, {0, 1, 2, 3}), b_.integer(8 * element, side)));
    }
    rows.push_back(b_.concatenate(std::move(chunks)));
  }
  return transpose(std::move(rows), element);
}

// An element for each of `lanes`, which lies `skip` bytes into an item of `room`.
Value Items::read_run(Value address, uint32_t stride, uint32_t room, uint32_t skip, uint32_t element, uint32_t lanes) {
  const uint32_t bits = 8 * element;
  const uint32_t step = stride / element;
  if (step == 0) return b_.splat(b_.load(b_.integer(bits), b_.at(address, skip)), lanes);
  if (step == 1) return b_.load(b_.integer(bits, lanes), b_.at(address, skip));

  const uint32_t greatest_shuffled_step = b_.has_avx512() && element == 4 ? 8 : 4;
  if (step > greatest_shuffled_step) {
    Value run = LLVMGetPoison(b_.integer(bits, lanes));
    for (uint32_t lane = 0; lane < lanes; ++lane) {
      const Value one = b_.load(b_.integer(bits), b_.at(address, lane * stride + skip));
      run = LLVMBuildInsertElement(b_, run, one, b_.u64(lane), "");
    }
    return run;
  }

  // The second half ends where the last item does.
  const uint32_t half = lanes / 2 * step, overlap = (stride - room) / element;
  std::vector<uint32_t> picks;
  for (uint32_t lane = 0; lane < lanes; ++lane)
    picks.push_back(lane * step + skip / element + (lane < lanes / 2 ? 0 : overlap));
  const Value first_half = b_.load(b_.integer(bits, half), address);
  return b_.shuffle(first_half, b_.load(b_.integer(bits, half), b_.at(address, (half - overlap) * element)), picks);
}

Value Items::read(const View& view, uint32_t word, bool wide) {
  const Layout layout = view.layout;
  const uint32_t plane = layout.plane_of(word), skip = 4 * word - plane * layout.part;
  const uint32_t room =
      layout.part != 0 ? std::min<uint32_t>(layout.part, layout.bytes - plane * layout.part) : layout.bytes;
  const bool by_chunks =
      room > 8 && layout.stride != 0 && layout.part == 0 && (layout.stride > room || !b_.has_avx512());
  const bool is_aligned = skip % 8 == 0 && (by_chunks || (layout.stride % 8 == 0 && room % 8 == 0));
  if (wide && (layout.plane_of(word + 1) != plane || (layout.stride != 0 && !is_aligned))) {
    const Value low = read(view, word, false);
    return b_.pack(low, read(view, word + 1, false));
  }
  const uint32_t element = wide ? 8 : std::min<uint32_t>(layout.bytes, 4);
  const uint32_t run = std::min<uint32_t>(width_, layout.piece);
  std::vector<Value> runs;
  for (uint32_t start = 0; start < width_; start += run) {
    Value address = address_of_lane(view, start);
    if (plane != 0) address = b_.at(address, b_.binary(LLVMMul, view.plane_stride, plane));
    if (by_chunks) {
      std::vector<Value>& elements = chunks_[{view.address, start, element}];
      if (elements.empty()) elements = read_chunks(address, layout, element, run);
      runs.push_back(elements[skip / element]);
    } else {
      runs.push_back(read_run(address, layout.stride, room, skip, element, run));
    }
  }
  return b_.resize(b_.concatenate(std::move(runs)), wide ? 64 : 32);
}

void Items::write_apart(Value address, Layout layout, std::vector<Value> parts) {
  const uint32_t lanes = Builder::lanes_of(parts[0]), element = element_bytes(parts[0]), count = parts.size();
  const uint32_t side = count == 1 ? 1 : kChunkBytes / element;
  parts.resize(side, parts.back());
  if (count > 1) parts = transpose(std::move(parts), element);
  for (uint32_t lane = 0; lane < lanes; ++lane)
    b_.store(b_.extract(parts[lane % side], lane / side * side, count == 1 ? 0 : count),
             b_.at(address, lane * layout.stride));
}

void Items::write_run(Value run, Value address, Value mask, bool unshared) {
  if (mask && !unshared) return b_.store_masked(run, address, mask);
  b_.store(mask ? b_.select(mask, run, b_.load(LLVMTypeOf(run), address)) : run, address);
}

void Items::write(const View& view, std::vector<Value> parts, Value mask, bool unshared) {
  const Layout layout = view.layout;
  if (layout.bytes < 4) parts[0] = b_.resize(parts[0], 8 * layout.bytes);
  const uint32_t run = std::min<uint32_t>(width_, layout.piece), count = parts.size();
  for (uint32_t start = 0; start < width_; start += run) {
    const Value address = address_of_lane(view, start);
    std::vector<Value> own;
    for (const Value part : parts) own.push_back(b_.extract(part, start, run));
    if (layout.part != 0) {
      for (uint32_t plane = 0; plane < count; ++plane)
        write_run(own[plane], b_.at(address, plane * layout.plane_stride()),
                  mask ? b_.extract(mask, start, run) : nullptr, unshared);
      continue;
    }
    if (layout.stride != layout.bytes) {
      write_apart(address, layout, std::move(own));
      continue;
    }
    std::vector<uint32_t> picks, lanes;
    for (uint32_t index = 0; index < run * count; ++index) {
      picks.push_back(index % count * run + index / count);
      lanes.push_back(start + index / count);
    }
    own.resize(std::bit_ceil(count), own.back());
    const Value all = b_.concatenate(std::move(own));
    const Value items = count == 1 ? all : b_.shuffle(all, all, picks);
    write_run(items, address, mask ? b_.shuffle(mask, mask, lanes) : nullptr, unshared);
  }
}

}  // namespace coxa::jit
