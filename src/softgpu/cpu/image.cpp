#include "softgpu/cpu/image.h"

#include <utility>

#include "base/text.h"
#include "softgpu/cpu/observer.h"
#include "softgpu/isa/primitives.h"

namespace coxa::cpu {
namespace {

using Kind = ImageAccess::Kind;

// What a selector chooses, if not a channel.
constexpr uint32_t kSelectsOne = 1, kSelectsFirstChannel = 4;
constexpr uint32_t kInOrder = 07654;

}  // namespace

Image::Image(Wave& wave, const ImageAccess& request) : wave_(wave), request_(request) {
  const uint32_t* words = &wave.sgpr[request.access.descriptor];
  selectors_ = ImageFields::kSelectors.get(words);
  request.in_buffer() ? read_buffer_descriptor(words) : read_image_descriptor(words);
}

// Before gfx10 the code's low `width_bits` give the widths, and the rest the kind of number.
void Image::take_format(uint32_t code, uint32_t width_bits) {
  const bool in_parts = info(wave_.group->target).major() < 10;
  const uint32_t widths = in_parts ? code & ((1 << width_bits) - 1) : code;
  if (widths == 0) return;
  const std::optional<TexelFormat> found =
      in_parts ? TexelFormat::from_parts(widths, code >> width_bits) : TexelFormat::from_code(code);
  if (found) {
    format = *found;
    return;
  }
  wave_.group->fault.detail = coxa::format("its texels have the unsupported format {:#x},", code);
  raise_fault(*wave_.group, Fault::Kind::illegal_instruction, request_.access.pc, std::countr_zero(wave_.exec()));
}

void Image::read_buffer_descriptor(const uint32_t* words) {
  constexpr DescriptorField kNumber = {108, 3}, kWidths = {111, 4}, kCode = {108, 6};
  const uint32_t own =
      info(wave_.group->target).major() < 10 ? kWidths.get(words) | kNumber.get(words) << 4 : kCode.get(words);
  take_format(request_.format != 0 ? request_.format : own, 4);
  if (request_.format != 0) selectors_ = format.widths[3] != 0 ? kInOrder : kInOrder % 01000 | kSelectsOne << 9;
}

// The order of a tiled image's texels is the hardware's own affair. Here they lie row by row, which takes less room.
void Image::read_image_descriptor(const uint32_t* words) {
  const ImageFields fields = image_fields(info(wave_.group->target).major());
  type = static_cast<ImageType>(ImageFields::kType.get(words));
  if (type < ImageType::line || type > ImageType::planes) return;
  take_format(fields.format.get(words), 6);

  const bool has_slices = type >= ImageType::volume;
  const uint32_t first_layer = is_layered() ? std::min(fields.first_layer.get(words), fields.depth.get(words)) : 0;
  lengths = {fields.width.get(words) + 1,
             type == ImageType::line || type == ImageType::lines ? 1 : fields.height.get(words) + 1,
             has_slices ? fields.depth.get(words) + 1 - first_layer : 1};
  const uint32_t top_level = fields.top_level.get(words);
  last_level = std::min(fields.last_level.get(words), top_level);
  first_level = std::min(fields.first_level.get(words), last_level);

  const bool has_pitch = top_level == 0 && !(has_slices && fields.pitch_shares_depth());
  const uint64_t pitch = has_pitch ? (fields.pitch.get(words) + 1) * format.bytes() : 0;
  layout_ = ImageLayout(fields.order, format.bytes(), lengths[0], lengths[1], top_level + 1);
  if (ImageFields::kTiling.get(words) != 0) {
    layout_.slice = 0;
    for (uint32_t level = 0; level <= top_level; ++level) {
      layout_.offsets[level] = layout_.slice;
      layout_.pitches[level] = length(0, level) * format.bytes();
      layout_.slice += layout_.pitches[level] * length(1, level);
    }
  } else if (pitch > layout_.pitches[0]) {
    layout_.pitches[0] = pitch;
    layout_.slice = pitch * lengths[1];
  }
  address_ = (isa::primitive::pack(words[0], words[1] & 0xff) << 8) + first_layer * layout_.slice;
}

// An ordinary access, so that it faults and is watched as any other.
void Image::access(const Addresses& addresses, uint64_t lanes) {
  Group& group = *wave_.group;
  Access& access = group.texel_access = request_.access;
  const bool is_atomic = request_.kind == Kind::atomic;
  access.kind = is_atomic                      ? Access::Kind::atomic
                : request_.kind == Kind::store ? Access::Kind::store
                                               : Access::Kind::load;
  access.bytes = !is_atomic ? format.bytes() : is_wide(access.type) ? 8 : 4;
  access.result = access.data = is_atomic ? ImageAccess::kData : ImageAccess::kTexel;
  access.second = access.data + access.registers();
  const uint64_t exec = wave_.exec();
  if (!access.writes() && lanes != exec)
    std::memset(wave_.vgpr[access.result], 0, access.registers() * sizeof wave_.vgpr[0]);
  if (lanes == 0) return;

  std::memcpy(&wave_.sgpr[kExec], &lanes, sizeof lanes);
  if (group.observer) group.observer->before_access(wave_, access, addresses);
  access_memory(wave_, access, addresses);
  if (group.observer) {
    group.observer->after_access(wave_, access);
    group.observer->consume(wave_, access.result, access.registers());
  }
  std::memcpy(&wave_.sgpr[kExec], &exec, sizeof exec);
}

void Image::transfer(const TexelPlaces& places, uint64_t lanes) {
  const auto [x, y, z] = places.at;
  const uint32_t bytes = format.bytes();
  const bool is_large = layout_.slice * lengths[2] > UINT32_MAX;
  Lanes<uint32_t> low, high;
  if (first_level == last_level && !is_large) {
    const uint32_t offset = layout_.offsets[first_level], pitch = layout_.pitches[first_level], slice = layout_.slice;
    for (uint32_t lane = 0; lane < wave_.lanes; ++lane)
      low[lane] = offset + z[lane] * slice + y[lane] * pitch + x[lane] * bytes;
  } else {
    for (uint32_t lane = 0; lane < wave_.lanes; ++lane) {
      const uint32_t level = places.level[lane] % kMostLevels;
      const uint64_t offset = layout_.offsets[level] + z[lane] * layout_.slice + y[lane] * layout_.pitches[level] +
                              uint64_t{x[lane]} * bytes;
      low[lane] = offset;
      high[lane] = offset >> 32;
    }
  }
  access({.base = address_, .low = low.data(), .high = is_large ? high.data() : nullptr}, lanes);
}

void Image::transfer_in_buffer() {
  access({.base = wave_.vgpr[ImageAccess::kZ][std::countr_zero(wave_.exec())],
          .low = wave_.vgpr[ImageAccess::kX],
          .index = request_.has(ImageAccess::kY) ? wave_.vgpr[ImageAccess::kY] : nullptr},
         wave_.exec());
}

void Image::select_channels(Colours& colours) const {
  if (selectors_ == kInOrder) return;
  const Colours texel = colours;
  const uint32_t one = format.is_integer() ? 1 : isa::to_bits(1.0F);
  for (uint32_t channel = 0; channel < 4; ++channel) {
    const uint32_t selector = selectors_ >> 3 * channel & 7;
    if (selector >= kSelectsFirstChannel) {
      colours[channel] = texel[selector - kSelectsFirstChannel];
    } else {
      colours[channel].fill(selector == kSelectsOne ? one : 0);
    }
  }
}

void Image::place_channels(Colours& colours) const {
  if (selectors_ == kInOrder) return;
  const Colours given = std::exchange(colours, {});
  for (uint32_t channel = 4; channel-- > 0;) {
    if (const uint32_t selector = selectors_ >> 3 * channel & 7; selector >= kSelectsFirstChannel)
      colours[selector - kSelectsFirstChannel] = given[channel];
  }
}

}  // namespace coxa::cpu
