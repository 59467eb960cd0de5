// Images and formatted buffers. These only bring operands to the image unit's registers, and results from them.
#include <bit>

#include "base/image_descriptor.h"
#include "base/text.h"
#include "softgpu/isa/definitions.h"
#include "softgpu/isa/definitions/addresses.h"

namespace coxa::isa {
namespace {

using enum ImageAccess::Register;
using Channels = ImageAccess::Channels;
using Dimension = ImageOperands::Dimension;
using Kind = ImageAccess::Kind;
using V = Value;

// One instruction's dealings with the unit.
class Request {
 public:
  Request(Context& c, Kind kind, bool halves) : image{.kind = kind}, c_(c) {
    image.channels = halves ? Channels::halves : Channels::converted;
    image.access = {.space = Space::global, .coherent = c.in.memory.coherent, .descriptor = c.in.memory.base};
  }

  void give(uint32_t operand, Value value) {
    c_.m.set_vector(operand, value);
    image.given |= 1 << (operand - kX);
  }

  // `channels` has a bit for each that the instruction's data hold. The others are stored as zero.
  void give_data(uint32_t channels, uint32_t first_item = 0) {
    for (uint32_t channel = 0, item = first_item; channel < 4; ++channel) {
      if ((channels >> channel & 1) == 0) continue;
      give(kData + channel, c_.operand(c_.in.memory.data + item / per_register()) >> item % per_register() * 16);
      ++item;
    }
  }

  // Gives the number of registers that the results take.
  uint32_t take_results(uint32_t channels, uint32_t first_item = 0) {
    uint32_t item = first_item;
    for (uint32_t channel = 0; channel < 4; ++channel) {
      if ((channels >> channel & 1) == 0) continue;
      const uint16_t number = c_.vector_number(c_.in.destination) + item / per_register();
      const V result = c_.m.vector(kData + channel);
      c_.m.set_vector(number,
                      per_register() == 1 ? result : with_field(c_.m.vector(number), item % 2 * 16, 16, result));
      ++item;
    }
    return divide_up(item, per_register());
  }

  ImageAccess image;

 private:
  uint32_t per_register() const { return image.channels == Channels::halves ? 2 : 1; }

  Context& c_;
};

// An instruction's addresses, in order. With A16 or G16 two share a register, within each group.
class Addresses {
 public:
  Addresses(Context& c, bool floats) : c_(c), floats_(floats) {}

  Value word() { return next(false); }
  Value number() { return next(c_.in.image.short_addresses); }

  Value next(bool is_short) {
    if (!is_short) end_group();
    const V word = c_.operand(c_.in.image.address(halves_ / 2));
    const V bits = word >> halves_ % 2 * 16;
    halves_ += is_short ? 1 : 2;
    return is_short ? widen(bits, floats_ ? Element::f16 : Element::u16).as(Type::u32) : bits;
  }

  void end_group() { halves_ += halves_ % 2; }

 private:
  Context& c_;
  bool floats_;
  uint32_t halves_ = 0;
};

// Whether one of the parts of the instruction's name is `part`.
bool has(const Context& c, std::string_view part) {
  return format("{}_", c.in.name()).find(format("_{}_", part)) != std::string::npos;
}

uint32_t axes_of(Dimension dimension) {
  return dimension == Dimension::volume ? 3 : dimension == Dimension::line || dimension == Dimension::lines ? 1 : 2;
}

// The coordinates, and with `last` the operand that follows them. Before gfx10 the descriptor says how many there are.
void give_coordinates(Context& c, Request& request, Addresses& addresses, std::optional<uint32_t> last) {
  const Dimension dimension = c.in.image.dimension;
  const V kind =
      dimension == Dimension::as_described
          ? c.m.scalar(c.in.memory.base + 3) >> 28
          : c.m.constant(Type::u32, static_cast<uint32_t>(ImageType::line) + static_cast<uint32_t>(dimension));
  const auto is = [&](ImageType type) { return kind == static_cast<uint32_t>(type); };
  const V x = addresses.number(), second = addresses.number(), third = addresses.number(), fourth = addresses.number();
  const V has_two = is(ImageType::plane) | is(ImageType::lines);
  request.give(kX, x);
  request.give(kY, select(is(ImageType::line) | is(ImageType::lines), 0, second));
  request.give(kZ, select(is(ImageType::lines), second, select(is(ImageType::line) | has_two, 0, third)));
  if (last) request.give(*last, select(is(ImageType::line), second, select(has_two, third, fourth)));
}

Request request_for_image(Context& c, Kind kind) {
  const ImageOperands& operands = c.in.image;
  if (operands.dimension == Dimension::samples || operands.dimension == Dimension::sample_planes)
    c.reject("reads an image with several samples, which only graphics can make");
  Request request(c, kind, operands.short_data);
  request.image.sampler = operands.sampler;
  request.image.unnormalised = operands.unnormalised;
  if (has(c, "pck")) request.image.channels = has(c, "sgn") ? Channels::raw_signed : Channels::raw;
  return request;
}

// No page is ever absent, so the status is always zero.
void finish(Context& c, Request& request, uint32_t channels) {
  c.m.image(request.image);
  const uint32_t registers = request.take_results(channels);
  if (c.in.image.reports) c.m.set_vector(c.vector_number(c.in.destination) + registers, c.m.constant(Type::u32, 0));
}

void transfer_texel(Context& c, Kind kind) {
  Request request = request_for_image(c, kind);
  Addresses addresses(c, false);
  give_coordinates(c, request, addresses, has(c, "mip") ? std::optional<uint32_t>(kLevel) : std::nullopt);
  if (kind == Kind::load) return finish(c, request, c.in.image.channels);
  request.give_data(c.in.image.channels);
  c.m.image(request.image);
}

// DMASK counts the words of the data.
void update_texel(Context& c, Atomic operation, Type narrow, Type wide) {
  Request request = request_for_image(c, Kind::atomic);
  Addresses addresses(c, false);
  const bool is_wide = std::popcount(c.in.image.channels) > (operation == Atomic::compare_swap ? 2 : 1);
  request.image.channels = Channels::raw;
  request.image.access.atomic = operation;
  request.image.access.type = is_wide ? wide : narrow;
  request.image.access.returns = c.in.memory.glc;
  give_coordinates(c, request, addresses, {});
  request.give_data(c.in.image.channels);
  finish(c, request, !c.in.memory.glc ? 0 : isa::is_wide(request.image.access.type) ? 3 : 1);
}

// With no gradients and no level, a lane compares its coordinates with those of its quad. gfx90a has only one level.
void give_implied_gradients(Context& c, Request& request) {
  if (c.in.image.dimension == Dimension::as_described) return;
  const V lane = c.m.lane_id();
  for (uint32_t axis = 0; axis < axes_of(c.in.image.dimension); ++axis) {
    const auto at = [&](V other) { return c.m.gather(c.m.vector(kX + axis), other).as(Type::f32); };
    request.give(kGradients + axis, at(lane | 1) - at(lane & ~1));
    request.give(kGradients + 3 + axis, at(lane | 2) - at(lane & ~2));
  }
}

// The operands lie in this order, whatever the name's.
void sample(Context& c, Kind kind) {
  const ImageOperands& operands = c.in.image;
  Request request = request_for_image(c, kind);
  Addresses addresses(c, true);
  if (has(c, "o")) request.give(kOffsets, addresses.word());
  if (has(c, "b")) request.give(kLevel, addresses.number());
  if (has(c, "c")) request.give(kReference, addresses.word());
  for (uint32_t first = kGradients; has(c, "d") && first < kData; first += 3) {
    addresses.end_group();
    for (uint32_t axis = 0; axis < axes_of(operands.dimension); ++axis)
      request.give(first + axis, addresses.next(has(c, "g16")));
  }
  addresses.end_group();
  const std::optional<uint32_t> last = has(c, "l")    ? std::optional(kLevel)
                                       : has(c, "cl") ? std::optional(kLeastLevel)
                                                      : std::nullopt;
  give_coordinates(c, request, addresses, last);
  if (!has(c, "d") && !has(c, "l") && !has(c, "lz") && kind != Kind::gather_row) give_implied_gradients(c, request);
  const bool gathers = kind == Kind::gather || kind == Kind::gather_row;
  request.image.gathered = std::countr_zero(operands.channels) % 4;
  finish(c, request, gathers ? 15 : operands.channels);
}

void define_samples(DefinitionTable& t) {
  for (const char* compare : {"", "_c"}) {
    for (const char* level : {"", "_d", "_l", "_b", "_lz", "_cl", "_d_cl", "_b_cl"}) {
      for (const char* offset : {"", "_o"}) {
        t.define(format("image_sample{0}{1}{2} image_sample{0}{1}{2}_g16", compare, level, offset),
                 [](Context& c) { sample(c, Kind::sample); });
        t.define(format("image_gather4{}{}{}", compare, level, offset), [](Context& c) { sample(c, Kind::gather); });
      }
    }
  }
  t.define("image_gather4h", [](Context& c) { sample(c, Kind::gather_row); });
  t.define("image_get_lod", [](Context& c) { sample(c, Kind::level); });
}

void define_atomics(DefinitionTable& t) {
  using enum Atomic;
  constexpr struct {
    const char* names;
    Atomic operation;
    Type narrow = Type::u32, wide = Type::u64;
  } kUpdates[] = {{"swap", swap},
                  {"cmpswap", compare_swap},
                  {"add add_uint", add},
                  {"sub sub_uint", sub},
                  {"smin min_int", Atomic::min, Type::i32, Type::i64},
                  {"smax max_int", Atomic::max, Type::i32, Type::i64},
                  {"umin min_uint", Atomic::min},
                  {"umax max_uint", Atomic::max},
                  {"and", bit_and},
                  {"or", bit_or},
                  {"xor", bit_xor},
                  {"inc inc_uint", increment},
                  {"dec dec_uint", decrement},
                  {"add_flt", add, Type::f32, Type::f64},
                  {"min_flt", Atomic::min, Type::f32, Type::f64},
                  {"max_flt", Atomic::max, Type::f32, Type::f64},
                  {"pk_add_f16", add_halves, Type::u32, Type::u32},
                  {"pk_add_bf16", add_bfloats, Type::u32, Type::u32}};
  for (const auto& update : kUpdates) {
    for (const std::string& name : split(update.names, ' '))
      t.define("image_atomic_" + name,
               [=](Context& c) { update_texel(c, update.operation, update.narrow, update.wide); });
  }
}

void transfer_formatted(Context& c, Kind kind, uint32_t channels) {
  Request request(c, kind, has(c, "d16"));
  const Address address = address_of(c);
  request.image.access.space = Space::buffer;
  request.image.format = c.in.memory.format;
  if (c.in.encoding() == Encoding::mtbuf && c.in.memory.format == 0) c.reject("names no format");
  request.give(kX, address.offset);
  if (address.index.present()) request.give(kY, address.index);
  request.give(kZ, address.base);
  if (kind == Kind::store) request.give_data(channels, has(c, "hi"));
  c.m.image(request.image);
  if (kind == Kind::load) request.take_results(channels, has(c, "hi"));
}

void define_formatted(DefinitionTable& t, const char* verb, Kind kind) {
  for (uint32_t count = 1; count <= 4; ++count) {
    for (const char* form : {"format", "format_d16", "d16_format", "format_d16_hi", "d16_hi_format"}) {
      t.define(format("buffer_{0}_{1}_{2} tbuffer_{0}_{1}_{2}", verb, form, std::string_view("xyzw", count)),
               [=](Context& c) { transfer_formatted(c, kind, (1 << count) - 1); });
    }
  }
}

}  // namespace

void define_images(DefinitionTable& t) {
  for (const auto& [verb, kind] : {std::pair("load", Kind::load), std::pair("store", Kind::store)}) {
    define_formatted(t, verb, kind);
    for (const char* form : {"", "_mip", "_pck", "_pck_sgn", "_mip_pck", "_mip_pck_sgn"})
      t.define(format("image_{}{}", verb, form), [=](Context& c) { transfer_texel(c, kind); });
  }
  t.define("image_get_resinfo", [](Context& c) {
    Request request = request_for_image(c, Kind::sizes);
    request.give(kLevel, Addresses(c, false).number());
    finish(c, request, c.in.image.channels);
  });
  define_samples(t);
  define_atomics(t);
}

}  // namespace coxa::isa
