// AQL packets, as the command processor reads them.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace coxa::hsa {

// How far a packet's cache invalidation (acquire) or write-back (release) reaches.
enum class Scope : uint16_t { none, agent, system };
enum class PacketType : uint16_t { dispatch = 2, barrier_and = 3 };

// With `in_order` (the barrier bit), the packet starts only after all earlier ones have finished.
constexpr uint16_t packet_header(PacketType type, Scope acquire, Scope release, bool in_order = true) {
  return static_cast<uint16_t>(type) | in_order << 8 | static_cast<uint16_t>(acquire) << 9 |
         static_cast<uint16_t>(release) << 11;
}

struct DispatchPacket {
  uint16_t header = 0;
  uint16_t dimensions = 3;
  std::array<uint16_t, 3> block = {};
  uint16_t reserved0 = 0;
  std::array<uint32_t, 3> threads = {};
  uint32_t private_bytes = 0;
  uint32_t shared_bytes = 0;
  uint64_t kernel = 0;
  uint64_t arguments = 0;
  uint64_t reserved1 = 0;
  uint64_t completion = 0;
};

// Waits until each of the signals in `awaited` is zero.
struct BarrierPacket {
  uint16_t header = 0;
  std::array<uint16_t, 3> reserved0 = {};
  std::array<uint64_t, 5> awaited = {};
  uint64_t reserved1 = 0;
  uint64_t completion = 0;
};

// Ends when all earlier packets have, and releases their writes that far.
constexpr BarrierPacket marker_packet(uint64_t signal, Scope release) {
  return {.header = packet_header(PacketType::barrier_and, Scope::none, release), .completion = signal};
}

// A packet of either kind.
struct alignas(16) Packet {
  Packet() = default;
  Packet(const DispatchPacket& packet) : words(std::bit_cast<decltype(words)>(packet)) {}
  Packet(const BarrierPacket& packet) : words(std::bit_cast<decltype(words)>(packet)) {}

  Packet acquiring_system() const {
    Packet packet = *this;
    packet.words[0] &= ~uint32_t{packet_header({}, Scope::agent, Scope::none, false)};
    packet.words[0] |= packet_header({}, Scope::system, Scope::none, false);
    return packet;
  }

  std::array<uint32_t, 16> words;  // the first one holds the header
};

}  // namespace coxa::hsa
