// Loads that hand a matrix's items to other lanes than those that address them.
#include "softgpu/isa/definitions.h"
#include "softgpu/isa/definitions/addresses.h"

namespace coxa::isa {
namespace {

using V = Value;

struct Transposition {
  uint32_t width;   // of an item
  uint32_t loaded;  // items that each lane addresses; a lane takes the one whose number is its own, modulo this
  uint32_t given;   // items that each lane gets
  uint32_t (*source)(uint32_t lane, uint32_t item);
};

// The item of `lane` that starts at bit `first` of the spare registers.
Value item_of(Context& c, const Transposition& how, Value lane, Value first) {
  const uint32_t words = how.loaded * how.width / 32;
  V item = c.m.gather(c.m.vector(kFirstSpare), lane) >> first;
  for (uint32_t word = 1; word < words; ++word) {
    const V next = c.m.gather(c.m.vector(kFirstSpare + word), lane);
    if (32 % how.width != 0) item = select((first >> 5) == word - 1, item | next << 1 << ~first, item);
    item = select(first < 32 * word, item, next >> first);
  }
  return field(item, 0, how.width);
}

void transpose(Context& c, const Transposition& how, uint64_t addressing_lanes) {
  // With any lane active, all take part.
  const V whole_wave = select(c.m.exec() != 0, c.m.constant(c.m.mask_type(), -1), 0);
  in_lanes(c, whole_wave & addressing_lanes, [&] { load(c, address_of(c), how.loaded * how.width / 8, kFirstSpare); });
  in_lanes(c, whole_wave, [&] {
    const V first = (c.m.lane_id() & (how.loaded - 1)) * how.width;
    std::array<V, 4> words;
    words.fill(c.m.constant(Type::u32, 0));
    for (uint32_t index = 0; index < how.given; ++index) {
      LaneTable sources;
      for (uint32_t lane = 0; lane < kMaxLanes; ++lane) sources[lane] = how.source(lane, index);
      const V item = item_of(c, how, c.m.lane_table(sources), first);
      const uint32_t word = index * how.width / 32, shift = index * how.width % 32;
      words[word] = words[word] | item << shift;
      if (shift + how.width > 32) words[word + 1] = item >> (32 - shift);
    }
    for (uint32_t word = 0; word < how.given * how.width / 32; ++word)
      c.m.set_vector(c.vector_number(c.in.destination) + word, words[word]);
  });
}

// Sixteen lanes address kItems rows of 16 items, and each gets a column.
template <uint32_t kWidth, uint32_t kItems>
void from_lds(Context& c) {
  const auto source = [](uint32_t lane, uint32_t item) { return lane / 16 * 16 + (item * 16 + lane % 16) / kItems; };
  transpose(c, {kWidth, kItems, kItems, source}, ~uint64_t{0});
}

// Eight of the first 32 lanes address 8 rows of 8 items. In a wave of 64, two lanes share each column.
template <uint32_t kWidth>
void from_global(Context& c) {
  const auto source = [](uint32_t lane, uint32_t item) { return lane % 32 / 8 * 8 + (lane / 32 * 4 + item) % 8; };
  transpose(c, {kWidth, 8, 256 / c.m.mode().lanes(), source}, 0xffffffff);
}

}  // namespace

void define_transposing(DefinitionTable& t) {
  t.define("ds_read_b64_tr_b16", from_lds<16, 4>);
  t.define("ds_read_b64_tr_b8", from_lds<8, 8>);
  t.define("ds_read_b96_tr_b6", from_lds<6, 16>);
  t.define("ds_read_b64_tr_b4", from_lds<4, 16>);
  t.define("global_load_tr_b128", from_global<16>);
  t.define("global_load_tr_b64", from_global<8>);
}

}  // namespace coxa::isa
