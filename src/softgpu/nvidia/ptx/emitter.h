// What the parts that write a kernel's nodes share: the operands that hold each node's value in each part of a thread.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "softgpu/compiler/graph.h"
#include "softgpu/isa/routines.h"
#include "softgpu/nvidia/ptx/addresses.h"
#include "softgpu/nvidia/ptx/schedule.h"
#include "softgpu/nvidia/ptx/translate.h"
#include "softgpu/nvidia/ptx/writer.h"

namespace coxa::ptx {

using compiler::BlockId;
using compiler::Id;
using compiler::Kind;
using compiler::kNone;
using compiler::Node;
using isa::Op;

// Registers that the function sets at its entry: the thread's number in its wave, a word with that bit set, and whether
// it may have stored to the host's memory.
inline const Operand kThread = "%thread", kThreadBit = "%bit", kWroteHost = "%wrote_host";

// And the address of LDS.
inline const Operand kLds = "%lds";

// And the local addresses of its Frame, of its private memory and of the wave's registers, and the generic one of its
// Launch.
inline const Operand kFrame = "%frame", kScratch = "%scratch", kRegisters = "%registers", kLaunch = "%launch";

// What a kernel's functions have come to need.
struct Needs {
  std::set<std::string> functions;  // of the library
  std::vector<uint64_t> addresses;
  std::map<std::vector<uint32_t>, size_t> tables;  // with their numbers
  uint32_t registers = 0;                          // of the wave's, in local memory
  bool scratch = false;

  // Of the module.
  std::string variables(const std::string& kernel) const;
};

struct Piece {
  isa::Location start;
  std::string name;
};

// Thrown for code that has no translation.
struct Refusal {
  std::string cause;
};

class Emitter {
 public:
  using Table = std::vector<uint32_t>;  // by thread

  // What a thread wants of another lane: the operand that holds it in that lane's thread.
  struct Wanted {
    uint32_t thread;
    Operand operand;
  };

  Emitter(compiler::Graph& graph, const Source& source, const KernelDescriptor& kernel, const Shape& shape,
          LaneMap lanes, Needs& needs);

  compiler::Graph& g;
  const Source& source;
  const KernelDescriptor& kernel;
  const Shape& shape;
  const LaneMap lanes;
  const Addresses addresses;
  const Schedule plan;
  Writer out;
  BlockId block = 0;  // being written
  Needs& needs;
  bool is_piece = false;
  std::vector<Piece> pieces;  // that the kernel's own function runs, if it has been cut
  bool is_cut = false;
  std::function<bool(Id access)> is_compact;  // whether it should be quick to compile rather than to run

  uint32_t parts(Id id) const { return g[id].varying || g[id].kind == Kind::matrix ? lanes.parts() : 1; }

  // A node's value as that type; a condition becomes all ones, and a word a condition. Some nodes give several words.
  Operand get(Id id, uint32_t part, Type type);
  Operand argument(Id id, size_t index, uint32_t part, Type type) { return get(g.arg(id, index), part, type); }
  std::vector<Operand>& values(Id id, uint32_t part) {
    return values_[id][g[id].varying || g[id].kind == Kind::matrix ? part : 0];
  }

  // A member of the Launch, by its offset.
  Operand launch(size_t offset, Type type = Type::u32);
  // One that differs between processes, and so must stay out of the text.
  Operand address(uint64_t value);

  // These give each thread its own entry.
  Operand by_thread(const Table& table);
  Operand by_thread(const std::function<uint32_t(uint32_t thread)>& entry);
  Operand if_thread(const std::function<bool(uint32_t thread)>& holds);
  Operand lane_number(uint32_t part);

  Operand shuffle(Type type, const Operand& value, const Operand& thread);
  Operand fetch(Type type, const std::function<Wanted(uint32_t thread)>& wanted);

  // Calls coxa_move, coxa_update or coxa_ask, with some words of data. Returns some of those that it leaves.
  std::vector<Operand> call(Site site, const Operand& address, const std::vector<Operand>& data, uint32_t answer_words);

  // Calls coxa_access.
  void call_compactly(Site site, const Operand& address, const Operand& is_active, const std::vector<Operand>& data,
                      std::span<const Operand> results);

  // kFrame, with what all calls share set.
  Operand frame();

 private:
  std::vector<std::array<std::vector<Operand>, 2>> values_;
};

// Each writes one kind of node, and returns its value in that part.
Operand write_primitive(Emitter& e, Id id, uint32_t part);
Operand write_routine(Emitter& e, Id id, uint32_t part);
Operand write_across_lanes(Emitter& e, Id id, uint32_t part, const std::function<const uint64_t*(Id)>& lane_table);
Operand write_entry_register(Emitter& e, Id id, uint32_t part);

// These set their nodes' values. Accesses that are written together are loads, of which none needs another.
void write_accesses(Emitter& e, const std::vector<Id>& accesses, bool may_spin);
void write_product(Emitter& e, Id id);

Operand run_routine(Emitter& e, isa::Routine routine, const std::vector<Operand>& wide_arguments,
                    const char* rounding = "rn");
Operand from_half(Writer& out, const Operand& bits);
Operand to_half(Writer& out, const Operand& value, const char* rounding = "rn");

// The lane's bit of a mask; or the condition, if it is one already.
Operand lane_bit(Emitter& e, Id mask, uint32_t part);

// Sets the registers above, and ends the threads of waves that a small workgroup lacks.
void write_prologue(Emitter& e);

// Replaces the registers that waves start with by constants and arguments, where they are those.
void bind_entry(compiler::Graph& graph, Target target, const KernelDescriptor& kernel, const Shape& shape);

// Where the kernel's pointer to its arguments is, if it has one.
std::optional<uint32_t> argument_register(const KernelDescriptor& kernel);

bool suits_tensor_cores(const isa::MatrixProduct& product, uint32_t card);
bool suits_tensor_map(const isa::MatrixProduct& product, uint32_t card);

}  // namespace coxa::ptx
