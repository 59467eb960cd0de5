// The table of definitions, and the common shapes that they take.
#include "softgpu/isa/definitions.h"

#include "base/text.h"

namespace coxa::isa {
namespace {

Formula::Arguments read_sources(Context& c, const Signature& signature, int count) {
  Formula::Arguments arguments;
  for (int i = 0; i < count; ++i) arguments[i] = c.source(i, signature.sources[i]);
  return arguments;
}

// A new family has no instructions until it is named here, so none is taken for an older one of the same name.
constexpr struct {
  void (*define)(DefinitionTable&);
  Families families;
} kGroups[] = {
    {define_scalar, kGfx9 | kRdna},  {define_control, kGfx9 | kRdna},      {define_integer, kGfx9 | kRdna},
    {define_float, kGfx9 | kRdna},   {define_convert, kGfx9 | kRdna},      {define_small_floats, kGfx9 | kGfx12},
    {define_compare, kGfx9 | kRdna}, {define_packed, kGfx9 | kRdna},       {define_moves, kGfx9 | kRdna},
    {define_memory, kGfx9 | kRdna},  {define_transposing, kGfx9 | kGfx12}, {define_matrix, kGfx9 | kRdna},
    {define_images, kGfx9 | kRdna},  {define_global_sync, kGfx9 | kGfx11},
};

// Never destroyed: workers may still be translating while the process exits.
const DefinitionTable::Entries& definitions() {
  static const DefinitionTable::Entries& entries = *[] {
    auto* all = new DefinitionTable::Entries;
    for (const auto& [define, families] : kGroups) {
      DefinitionTable table(*all, families);
      define(table);
    }
    return all;
  }();
  return entries;
}

}  // namespace

const Definition* find_definition(const Opcode& opcode) {
  constexpr std::string_view kDual = "v_dual_";
  const std::string_view name = opcode.name;
  const auto [first, end] = definitions().equal_range(
      name.starts_with(kDual) ? format("v_{}", name.substr(kDual.size())) : std::string(name));
  for (auto entry = first; entry != end; ++entry)
    if (entry->second.families & only(info(opcode.target).family)) return &entry->second.definition;
  return nullptr;
}

Value evaluate(Context& c, const Signature& signature, const Formula& formula) {
  return formula(read_sources(c, signature, formula.arity()));
}

Value evaluate_saturating(const Context& c, Element result, const Formula& formula, Formula::Arguments arguments) {
  if (!c.in.clamp) return formula(arguments);
  for (int i = 0; i < formula.arity(); ++i) arguments[i] = arguments[i].to(Type::i64);
  return saturate(formula(arguments), result);
}

void DefinitionTable::define(std::string_view names, const Definition& definition) {
  for (std::string& name : split(names, ' ')) {
    Families undefined = families_;
    for (auto [entry, end] = entries_.equal_range(name); entry != end; ++entry) undefined &= ~entry->second.families;
    if (undefined != 0) entries_.emplace(std::move(name), Entry{undefined, definition});
  }
}

void DefinitionTable::compute(std::string_view names, Signature signature, Formula formula) {
  define(names, [=](Context& c) { c.result(evaluate(c, signature, formula), signature.result); });
}

void DefinitionTable::saturating(std::string_view names, Signature signature, Formula formula) {
  define(names, [=](Context& c) {
    const Formula::Arguments arguments = read_sources(c, signature, formula.arity());
    c.result(evaluate_saturating(c, signature.result, formula, arguments), signature.result);
  });
}

void DefinitionTable::ignore(std::string_view names) {
  define(names, [](Context&) {});
}

const char* suffix(Element element) {
  constexpr const char* kSuffixes[] = {"u16", "i16", "f16", "bf16", "u24", "i24",
                                       "u32", "i32", "f32", "u64",  "i64", "f64"};
  return kSuffixes[static_cast<int>(element)];
}

namespace formula {

Value identity(Value a) { return a; }
Value add(Value a, Value b) { return a + b; }
Value sub(Value a, Value b) { return a - b; }
Value sub_reversed(Value a, Value b) { return b - a; }
Value mul(Value a, Value b) { return a * b; }
Value mul_add(Value a, Value b, Value c) { return a * b + c; }
Value fma_half(Value a, Value b, Value c) { return Builder::call(Routine::fma_to_odd, a, b, c); }
Value shift_left_reversed(Value count, Value a) { return a << count; }
Value shift_right_reversed(Value count, Value a) { return a >> count; }
Value shift_half_left(Value count, Value a) { return a << (count & 15); }
Value shift_half_right(Value count, Value a) { return a >> (count & 15); }

Value minimum(Value a, Value b) { return select((a != a) | (b != b), a + b, min(a, b)); }
Value maximum(Value a, Value b) { return select((a != a) | (b != b), a + b, max(a, b)); }

Value next_random(Value seed) { return seed << 1 ^ ((seed.as(Type::i32) >> 31) & 197); }

Value bit_mask(Value width, Value first) {
  const Value one = (width & 0) | 1;
  return ((one << width) - 1) << first;
}

// `width` is below the width of `a`.
Value bit_field(Value a, Value first, Value width) {
  if (!is_signed(a.type())) return a >> first & bit_mask(width.to(a.type()), 0);
  return select(width == 0, 0, a >> first << -width >> -width);
}

}  // namespace formula
}  // namespace coxa::isa
