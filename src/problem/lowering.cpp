#include "problem/lowering.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <ranges>
#include <utility>

#include "nlpinn/problem/discretize.hpp"
#include "problem/mistake.hpp"
#include "problem/probe.hpp"

namespace nlpinn::problem {
namespace {

using expression::Op;

std::string signature(const Problem& problem, std::string_view name, std::span<const int> axes) {
  std::vector<std::string> names;
  for (const int axis : axes) names.push_back(problem.axes[axis].name);
  return fmt::format("{}({})", name, fmt::join(names, ", "));
}

[[noreturn]] void refuse_argument_count(const Problem& problem, const expression::Syntax& call,
                                        std::span<const int> axes) {
  throw Mistake(
      fmt::format("'{}' takes {} argument{}, not {}", call.name, axes.size(), axes.size() == 1 ? "" : "s",
                  call.operands.size()),
      fmt::format("write {}, or for a product {}*(...)", signature(problem, call.name, axes), call.name));
}

/// The order of a definition's arguments: that of the field with the most axes, then any others.
std::vector<int> argument_order(const Problem& problem) {
  std::vector<int> order = std::ranges::max_element(problem.fields, {}, [](const Field& field) {
                             return field.axes.size();
                           })->axes;
  for (int axis = 0; axis < std::ssize(problem.axes); ++axis) {
    if (std::ranges::find(order, axis) == order.end()) order.push_back(axis);
  }
  return order;
}

/// The name of something that keeps an expression from being constant.
std::optional<std::string> varying_name(const Problem& problem, Value value) {
  const std::vector<Id> ids = expression::reachable(problem.graph, parts(value));
  for (const Id id : std::views::reverse(ids)) {
    const expression::Node& node = problem.graph[id];
    if (node.op == Op::kRead) return field_of(problem, id).name;
    if (node.op == Op::kUnknown) return problem.unknowns[node.index].name;
    if (node.op == Op::kVariable && node.index < kMaxAxes) return problem.axes[node.index].name;
  }
  return std::nullopt;
}

}  // namespace

Lowering::Lowering(Problem& problem, const Symbols& symbols, const std::vector<Entry>& definitions)
    : problem_(problem),
      graph_(problem.graph),
      symbols_(symbols),
      algebra_(problem.graph),
      operators_(problem) {
  for (const Entry& entry : definitions) {
    definitions_.push_back({.entry = &entry, .syntax = parse(entry.value, expression::parse_expression)});
  }
}

void Lowering::begin(const Text& text, std::optional<Normal> normal) {
  text_ = &text;
  normal_ = normal;
  scopes_.assign(1, {});
  bindings_.clear();
  open_definitions_.clear();
  depth_ = 0;
}

Value Lowering::lower(const Text& text, const Syntax& syntax, std::optional<Normal> normal) {
  begin(text, normal);
  return lower(syntax);
}

double Lowering::number(const Text& text, const Syntax& syntax) {
  const Value value = lower(text, syntax);
  return located(text, syntax.span, [&] {
    operators_.charge(value);
    if (const auto name = varying_name(problem_, value)) {
      throw Mistake(fmt::format("a constant is needed here, but this depends on '{}'", *name));
    }
    if (!algebra_.is_real(value)) throw Mistake("a real number is needed here", "take re() or abs() of it");
    const std::vector<Id> summed = discretize(graph_, std::span(&value.real, 1), {});
    const double result = expression::evaluate(graph_, summed, {}).front();
    if (!std::isfinite(result)) throw Mistake("this has no finite value");
    return result;
  });
}

void Lowering::lower_unused_definitions() {
  // Those that another uses, perhaps under its integral, are reached through it.
  std::vector<bool> mentioned(definitions_.size());
  const std::function<void(const Syntax&)> mark = [&](const Syntax& syntax) {
    const auto symbol = symbols_.find(syntax.name);
    if (symbol && symbol->kind == Symbol::Kind::kDefinition) mentioned[symbol->index] = true;
    std::ranges::for_each(syntax.operands, mark);
  };
  for (const Definition& each : definitions_) mark(each.syntax);
  for (const bool turn : {false, true}) {
    for (int index = 0; index < std::ssize(definitions_); ++index) {
      if (definitions_[index].used || mentioned[index] != turn) continue;
      begin(definitions_[index].entry->value, Normal{});
      definition(index);
    }
  }
}

void Lowering::refuse_at(const Text& text, std::span<const Id> suspects, std::string_view message,
                         std::string_view fix) const {
  for (const Id id : std::views::reverse(suspects)) {
    if (const auto found = places_.find(id); found != places_.end()) {
      refuse(*found->second.text, found->second.span, message, fix);
    }
  }
  refuse(text, message, fix);
}

void Lowering::require_sound(const Text& text, Value typed, Value value, const Face& face) {
  located(text, {}, [&] { operators_.charge(value); });
  auto fault = find_fault(problem_, parts(value), face);
  if (!fault) return;
  // Substitution decides, since it takes t*log(t) to 0; but the nodes as typed are those with a place.
  if (auto located_fault = find_fault(problem_, parts(typed), face)) fault = std::move(located_fault);
  refuse_at(text, fault->suspects, fault->message, fault->fix);
}

Value Lowering::lower(const Syntax& syntax) {
  const Value value = located(*text_, syntax.span, [&] {
    if (++depth_ > kMaxExpandedDepth) {
      throw Mistake(
          fmt::format("with its definitions in place, this is nested more than {} deep", kMaxExpandedDepth));
    }
    operators_.charge(1);
    const Value result = dispatch(syntax);
    --depth_;
    // Infinity may still serve, as in 1/gamma(0).
    if (std::isnan(graph_[result.real].value) || std::isnan(graph_[result.imaginary].value)) {
      throw Mistake("this has no value", "keep its arguments in range; for a complex root write i*sqrt(-e)");
    }
    return result;
  });
  // The name of a definition tells less than the text behind it.
  const bool is_name = syntax.kind == Syntax::Kind::kName;
  for (const Id id : parts(value)) {
    if (!is_name || graph_[id].op == Op::kRead) places_[id] = {text_, syntax.span};
  }
  return value;
}

Value Lowering::dispatch(const Syntax& syntax) {
  switch (syntax.kind) {
    case Syntax::Kind::kNumber:
      return algebra_.constant(syntax.number);
    case Syntax::Kind::kName:
      return name(syntax);
    case Syntax::Kind::kCall:
      return call(syntax);
    case Syntax::Kind::kSum:
      return sum(syntax);
    case Syntax::Kind::kProduct:
      return product(syntax);
    case Syntax::Kind::kPower:
      break;
  }
  const Value base = lower(syntax.operands[0]);
  return algebra_.power(base, lower(syntax.operands[1]));
}

Id Lowering::lower_real(const Syntax& syntax, std::string_view role) {
  const Value value = lower(syntax);
  if (!algebra_.is_real(value)) {
    refuse(*text_, syntax.span, fmt::format("this is complex, but {} must be real", role),
           "take re() or abs() of it");
  }
  return value.real;
}

Value Lowering::sum(const Syntax& syntax) {
  Value total = algebra_.constant(0);
  for (const Syntax& operand : syntax.operands) {
    const Value term = lower(operand);
    total = operand.inverted ? algebra_.subtract(total, term) : algebra_.add(total, term);
  }
  return total;
}

Value Lowering::product(const Syntax& syntax) {
  std::vector<Value> factors;
  std::unordered_map<Id, std::size_t> unpaired;  // in abs(q)*q*abs(q), the two moduli make one smooth square
  for (const Syntax& operand : syntax.operands) {
    Value factor = lower(operand);
    if (operand.inverted && graph_.is_zero(factor.real) && algebra_.is_real(factor)) {
      refuse(*text_, operand.span, "this divisor is zero");
    }
    if (!operand.inverted && algebra_.is_real(factor) && algebra_.is_modulus(factor.real)) {
      if (const auto [twin, is_first] = unpaired.emplace(factor.real, factors.size()); !is_first) {
        factors[twin->second] = algebra_.multiply(factor, factor);
        factor = algebra_.constant(1);
        unpaired.erase(twin);
      }
    }
    factors.push_back(factor);
  }
  Value total = factors.front();
  for (std::size_t k = 1; k < factors.size(); ++k) {
    total = syntax.operands[k].inverted ? algebra_.divide(total, factors[k])
                                        : algebra_.multiply(total, factors[k]);
  }
  return total;
}

std::optional<Id> Lowering::bound_variable(std::string_view name) {
  for (std::size_t scope = bindings_.size(); scope > 0; --scope) {
    if (scopes_[scope].name != name) continue;
    outermost_scope_used_ = std::min(outermost_scope_used_, scope);
    return bindings_[scope - 1].variable;
  }
  return std::nullopt;
}

Value Lowering::name(const Syntax& syntax) {
  if (syntax.name == "i") return algebra_.times_i(algebra_.constant(1));
  if (syntax.name == "pi") return algebra_.constant(std::numbers::pi);
  if (const auto variable = bound_variable(syntax.name)) return algebra_.real(*variable);
  const auto symbol = symbols_.find(syntax.name);
  if (!symbol) {
    const bool is_function = find_function(syntax.name) != nullptr;
    throw Mistake(fmt::format("unknown name '{}'", syntax.name),
                  is_function ? fmt::format("call the function as {}(...), or add a coefficient to [define]",
                                            syntax.name)
                              : symbols_.fix_for_unknown(syntax.name));
  }
  switch (symbol->kind) {
    case Symbol::Kind::kAxis:
      return algebra_.real(graph_.variable(symbol->index));
    case Symbol::Kind::kUnknown:
      return algebra_.real(graph_.unknown(symbol->index));
    case Symbol::Kind::kField:
      return read(*symbol, syntax);
    case Symbol::Kind::kDefinition:
      break;
  }
  return differentiated_definition(*symbol);
}

/// Each is lowered once, so definitions that double each other stay linear in size. One that uses the
/// variable of an integral around it is lowered once for that integral.
Value Lowering::definition(int index) {
  Definition& defined = definitions_[index];
  defined.used = true;
  if (defined.value) return *defined.value;
  if (const auto known = scopes_.back().definitions.find(index); known != scopes_.back().definitions.end()) {
    outermost_scope_used_ = std::min(outermost_scope_used_, known->second.outermost_scope);
    return known->second.value;
  }
  if (const auto first = std::ranges::find(open_definitions_, index); first != open_definitions_.end()) {
    std::string cycle;
    for (const int open : std::span(first, open_definitions_.end()))
      cycle += definitions_[open].entry->name.text + " -> ";
    throw Mistake(fmt::format("the definitions form a cycle: {}{}", cycle, defined.entry->name.text),
                  "break the cycle, or make one of them a field with an equation");
  }

  open_definitions_.push_back(index);
  const Text* const outer_text = std::exchange(text_, &defined.entry->value);
  const std::size_t used_before = std::exchange(outermost_scope_used_, scopes_.size());
  const Value value = lower(defined.syntax);
  if (outermost_scope_used_ < scopes_.size()) {
    scopes_.back().definitions[index] = {value, outermost_scope_used_};
  } else {
    defined.value = value;
  }
  outermost_scope_used_ = std::min(outermost_scope_used_, used_before);
  text_ = outer_text;
  open_definitions_.pop_back();
  return value;
}

Value Lowering::differentiated_definition(const Symbol& symbol) {
  Value value = definition(symbol.index);
  for (const int axis : symbol.derivative) value = operators_.derivative(value, axis);
  return value;
}

void Lowering::require_declared(std::string_view what) const {
  if (!declared_) throw Mistake(fmt::format("a constant is needed here, but this depends on '{}'", what));
}

Id Lowering::coordinate(const Syntax& syntax, int axis, bool of_field) {
  const Id value = lower_real(syntax, "a coordinate");
  if (of_field && graph_.depends(value, kOnSolution | expression::kOnUnknowns)) {
    refuse(*text_, syntax.span, "the point at which a field is read may depend only on the axes",
           "if this is a product, write * before the '('");
  }
  const auto constant = graph_.constant_value(value);
  return constant ? graph_.constant(snap_into(problem_.axes[axis], *constant).value_or(*constant)) : value;
}

Value Lowering::read(const Symbol& symbol, const Syntax& syntax) {
  require_declared(syntax.name);
  const Field& field = problem_.fields[symbol.index];
  if (syntax.kind == Syntax::Kind::kCall && syntax.operands.size() != field.axes.size())
    refuse_argument_count(problem_, syntax, field.axes);
  if (symbol.derivative.size() > kMaxDerivativeOrder) {
    throw Mistake(fmt::format("a field can be differentiated at most {} times", kMaxDerivativeOrder));
  }
  MultiIndex orders{};
  for (const int axis : symbol.derivative) {
    if (std::ranges::find(field.axes, axis) == field.axes.end()) {
      throw Mistake(fmt::format("{} does not depend on {}", signature(problem_, field.name, field.axes),
                                problem_.axes[axis].name),
                    "leave the term out, or add the axis in [fields]");
    }
    ++orders[axis];
  }
  std::vector<Id> point = current_point(graph_, problem_.axes, field);
  for (std::size_t k = 0; k < syntax.operands.size(); ++k) {
    point[field.axes[k]] = coordinate(syntax.operands[k], field.axes[k], true);
  }
  return {graph_.read(field.first_component, orders, point),
          field.complex ? graph_.read(field.first_component + 1, orders, point) : graph_.constant(0)};
}

Value Lowering::definition_at(const Symbol& symbol, const Syntax& syntax) {
  const expression::Dependencies uses = algebra_.dependencies(definition(symbol.index));
  const std::vector<int> all = argument_order(problem_);
  std::vector<int> used = all;
  std::erase_if(used, [&](int axis) { return (uses & (1U << axis)) == 0; });
  // With one argument, a constant k in k(1 - x) is surely a factor.
  const bool takes_all = syntax.operands.size() == all.size() && (all.size() > 1 || !used.empty());
  if (used.empty() && !takes_all) refuse_call(syntax);
  if (!takes_all && syntax.operands.size() != used.size()) refuse_argument_count(problem_, syntax, used);
  std::vector<std::optional<Id>> point(all.size());
  for (std::size_t k = 0; k < syntax.operands.size(); ++k) {
    const int axis = takes_all ? all[k] : used[k];
    point[axis] = coordinate(syntax.operands[k], axis, (uses & expression::kOnReads) != 0);
  }
  return operators_.at(differentiated_definition(symbol), point);
}

}  // namespace nlpinn::problem
