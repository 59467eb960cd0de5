// The instruction formats, and how to find a word's format and opcode. The decoder and the generator of the opcode
// tables both read this.
#pragma once

#include <cstdint>

namespace coxa::isa {

// clang-format off
enum class Encoding : uint8_t {
  sop1, sop2, sopc, sopk, sopp, smem,
  vop1, vop2, vopc, vop3, vop3p, vopd,
  ds, flat, scratch, global, mubuf, mtbuf, exp, vinterp, ldsdir, mimg, vsample,
};
// clang-format on

// A first word is in this format if `word & mask` equals `match`.
struct Format {
  Encoding encoding;
  uint32_t mask;
  uint32_t match;
  uint8_t opcode_shift;
  uint8_t opcode_bits;
  uint8_t words;  // before any literal, SDWA or DPP word

  constexpr uint32_t opcode(uint32_t word) const { return word >> opcode_shift & ((1u << opcode_bits) - 1); }
};

// In each list a format comes before any whose opcode space it is carved from.
inline constexpr Format kGfx9Formats[] = {
    {Encoding::sop1, 0xff800000, 0xbe800000, 8, 8, 1},    {Encoding::sopc, 0xff800000, 0xbf000000, 16, 7, 1},
    {Encoding::sopp, 0xff800000, 0xbf800000, 16, 7, 1},   {Encoding::sopk, 0xf0000000, 0xb0000000, 23, 5, 1},
    {Encoding::sop2, 0xc0000000, 0x80000000, 23, 7, 1},   {Encoding::vop1, 0xfe000000, 0x7e000000, 9, 8, 1},
    {Encoding::vopc, 0xfe000000, 0x7c000000, 17, 8, 1},   {Encoding::vop2, 0x80000000, 0x00000000, 25, 6, 1},
    {Encoding::smem, 0xfc000000, 0xc0000000, 18, 8, 2},   {Encoding::vop3p, 0xff800000, 0xd3800000, 16, 7, 2},
    {Encoding::vop3, 0xfc000000, 0xd0000000, 16, 10, 2},  {Encoding::ds, 0xfc000000, 0xd8000000, 17, 8, 2},
    {Encoding::flat, 0xfc00c000, 0xdc000000, 18, 7, 2},   {Encoding::scratch, 0xfc00c000, 0xdc004000, 18, 7, 2},
    {Encoding::global, 0xfc00c000, 0xdc008000, 18, 7, 2}, {Encoding::mubuf, 0xfc000000, 0xe0000000, 18, 7, 2},
    {Encoding::mtbuf, 0xfc000000, 0xe8000000, 15, 4, 2},  {Encoding::mimg, 0xfc000000, 0xf0000000, 18, 7, 2},
};

inline constexpr Format kGfx11Formats[] = {
    {Encoding::sop1, 0xff800000, 0xbe800000, 8, 8, 1},     {Encoding::sopc, 0xff800000, 0xbf000000, 16, 7, 1},
    {Encoding::sopp, 0xff800000, 0xbf800000, 16, 7, 1},    {Encoding::sopk, 0xf0000000, 0xb0000000, 23, 5, 1},
    {Encoding::sop2, 0xc0000000, 0x80000000, 23, 7, 1},    {Encoding::vop1, 0xfe000000, 0x7e000000, 9, 8, 1},
    {Encoding::vopc, 0xfe000000, 0x7c000000, 17, 8, 1},    {Encoding::vop2, 0x80000000, 0x00000000, 25, 6, 1},
    {Encoding::smem, 0xfc000000, 0xf4000000, 18, 8, 2},    {Encoding::vop3p, 0xff000000, 0xcc000000, 16, 7, 2},
    {Encoding::vop3, 0xfc000000, 0xd4000000, 16, 10, 2},   {Encoding::vopd, 0xfc000000, 0xc8000000, 17, 5, 2},
    {Encoding::ds, 0xfc000000, 0xd8000000, 18, 8, 2},      {Encoding::flat, 0xfc030000, 0xdc000000, 18, 7, 2},
    {Encoding::scratch, 0xfc030000, 0xdc010000, 18, 7, 2}, {Encoding::global, 0xfc030000, 0xdc020000, 18, 7, 2},
    {Encoding::mubuf, 0xfc000000, 0xe0000000, 18, 8, 2},   {Encoding::mtbuf, 0xfc000000, 0xe8000000, 15, 4, 2},
    {Encoding::mimg, 0xfc000000, 0xf0000000, 18, 8, 2},    {Encoding::exp, 0xfc000000, 0xf8000000, 0, 0, 2},
    {Encoding::vinterp, 0xff000000, 0xcd000000, 16, 7, 2}, {Encoding::ldsdir, 0xff000000, 0xce000000, 20, 2, 1},
};

// VBUFFER holds both kinds of buffer instruction, and VIMAGE is MIMG without the instructions that take a sampler.
inline constexpr Format kGfx12Formats[] = {
    {Encoding::sop1, 0xff800000, 0xbe800000, 8, 8, 1},     {Encoding::sopc, 0xff800000, 0xbf000000, 16, 7, 1},
    {Encoding::sopp, 0xff800000, 0xbf800000, 16, 7, 1},    {Encoding::sopk, 0xf0000000, 0xb0000000, 23, 5, 1},
    {Encoding::sop2, 0xc0000000, 0x80000000, 23, 7, 1},    {Encoding::vop1, 0xfe000000, 0x7e000000, 9, 8, 1},
    {Encoding::vopc, 0xfe000000, 0x7c000000, 17, 8, 1},    {Encoding::vop2, 0x80000000, 0x00000000, 25, 6, 1},
    {Encoding::smem, 0xfc000000, 0xf4000000, 13, 6, 2},    {Encoding::vop3p, 0xff000000, 0xcc000000, 16, 7, 2},
    {Encoding::vop3, 0xfc000000, 0xd4000000, 16, 10, 2},   {Encoding::vopd, 0xfc000000, 0xc8000000, 17, 5, 2},
    {Encoding::ds, 0xfc000000, 0xd8000000, 18, 8, 2},      {Encoding::flat, 0xff000000, 0xec000000, 14, 8, 3},
    {Encoding::scratch, 0xff000000, 0xed000000, 14, 8, 3}, {Encoding::global, 0xff000000, 0xee000000, 14, 8, 3},
    {Encoding::mtbuf, 0xfc3c0000, 0xc4200000, 14, 4, 3},   {Encoding::mubuf, 0xfc000000, 0xc4000000, 14, 8, 3},
    {Encoding::mimg, 0xfc000000, 0xd0000000, 14, 8, 3},    {Encoding::vsample, 0xfc000000, 0xe4000000, 14, 8, 3},
    {Encoding::exp, 0xfc000000, 0xf8000000, 0, 0, 2},      {Encoding::vinterp, 0xff000000, 0xcd000000, 16, 7, 2},
    {Encoding::ldsdir, 0xff000000, 0xce000000, 20, 2, 1},
};

}  // namespace coxa::isa
