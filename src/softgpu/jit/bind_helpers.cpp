// Replaces the front's operations on the wave and across its lanes with calls of the CPU's helpers.
#include "base/bits.h"
#include "softgpu/jit/helpers.h"
#include "softgpu/jit/plan.h"

namespace coxa::jit {
namespace {

class Binder {
 public:
  explicit Binder(Plan& plan) : g_(plan.graph), resources_(plan.resources) {}

  void run() {
    for (const Id id : g_.live_nodes()) {
      g_.current = g_[id].home;
      if (g_[id].is_pinned()) bind_effect(id);
    }
    g_.rewrite_until_stable([&](Id id) { return bind_value(id); });
  }

 private:
  template <class Function>
  Id helper(Function* function) {
    return g_.parameter(helper_address(function));
  }

  Id row(Id value) { return buffer_of({value}); }

  Id buffer_of(const std::vector<Id>& parts) {
    uint32_t bytes = 0;
    for (const Id part : parts) bytes += bit_width(g_[part].type) / 8;
    return g_.items(parts, Layout::dense(bytes));
  }

  Id vector_number(const Node& node) { return g_.constant(Type::u32, node.immediate - kVectors); }

  void call_for_effect(Id id, Spaces written, Id callee, std::vector<Id> args) {
    args.insert(args.begin(), callee);
    g_.redefine(id, Kind::effect, written, std::move(args));
  }

  void bind_write(Id id) {
    const Node& node = g_[id];
    if (node.immediate == kScc) {
      const Id bits = g_.apply(Op::select, node.args[0], g_.constant(Type::u64, -1), g_.constant(Type::u64, 0));
      g_.redefine(id, Kind::write_register, kScc, {bits});
    } else if (node.immediate >= kVectors && node.immediate != kPc) {
      call_for_effect(id, kNoSpace, helper(write_register), {vector_number(node), row(node.args[0])});
    }
  }

  void bind_effect(Id id) {
    const Node& node = g_[id];
    switch (node.kind) {
      case Kind::read_register:
        if (node.varying) g_.redefine(id, Kind::fetch, 0, {helper(read_register), vector_number(node)});
        return;
      case Kind::write_register:
        return bind_write(id);
      case Kind::matrix: {
        const isa::MatrixProduct& product = resources_.products.emplace_back(g_.products[node.immediate]);
        return call_for_effect(id, kNoSpace, helper(multiply_matrices), {g_.parameter(address_of(&product))});
      }
      case Kind::image: {
        const isa::ImageAccess& image = resources_.images.emplace_back(g_.images[node.immediate]);
        return call_for_effect(id, kGlobal, helper(use_image_unit), {g_.parameter(address_of(&image))});
      }
      case Kind::fence:
        return call_for_effect(id, kGlobal, helper(fence), {});
      case Kind::clock:
        return call_for_effect(id, kNoSpace, helper(read_clock), {});
      case Kind::interrupt:
        return call_for_effect(id, kGlobal, helper(interrupt), node.args);
      case Kind::signal:
        return call_for_effect(id, kNoSpace, helper(signal), node.args);
      case Kind::global_sync:
        return call_for_effect(id, kGlobal, helper(global_sync), node.args);
      default:
        return;
    }
  }

  Id as_registers(Id value) {
    if (!is_wide(g_[value].type)) return row(value);
    const Layout layout = Layout::registers(2);
    if (g_[value].kind == Kind::word && g_[g_.arg(value, 0)].kind == Kind::call) return g_.arg(value, 0);
    return g_.items({g_.apply(Op::low, value), g_.apply(Op::high, value)}, layout);
  }

  Id call_routine(const Node& node) {
    Node call = {.kind = Kind::call, .type = bits_type(node.type), .varying = node.varying};
    call.args = {g_.parameter(node.varying ? helper_address(run_routine) : helper_address(run_routine_once)),
                 g_.parameter(address_of(&cpu::host_routine(static_cast<isa::Routine>(node.immediate))))};
    for (const Id arg : node.args) call.args.push_back(node.varying ? as_registers(g_.resolve(arg)) : arg);
    call.args.resize(5, g_.constant(Type::u64, 0));
    if (!node.varying || !is_wide(node.type)) return g_.make(std::move(call));
    call.type = Type::none;
    call.layout = Layout::registers(2);
    return g_.make(Kind::word, Type::u64, {g_.make(std::move(call))});
  }

  Id shuffle(std::vector<Id> args) {
    return g_.make({.kind = Kind::call, .type = Type::u32, .varying = true, .args = std::move(args)});
  }

  Id bind_value(Id id) {
    const Node& node = g_[id];
    switch (node.kind) {
      case Kind::tuple:
        return buffer_of(node.args);
      case Kind::gather:
        return shuffle({helper(gather_lanes), row(node.args[0]), row(node.args[1])});
      case Kind::scatter:
        return shuffle({helper(scatter_lanes), row(node.args[0]), row(node.args[1]), node.args[2]});
      case Kind::routine:
        return call_routine(node);
      default:
        return id;
    }
  }

  Graph& g_;
  Resources& resources_;
};

}  // namespace

void bind_helpers(Plan& plan) { Binder(plan).run(); }

}  // namespace coxa::jit
