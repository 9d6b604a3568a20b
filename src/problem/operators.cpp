#include "problem/operators.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "problem/integrand.hpp"
#include "problem/mistake.hpp"
#include "problem/probe.hpp"

namespace nlpinn::problem {
namespace {

using expression::Graph;
using expression::Op;

constexpr double kOrderMargin = 1e-3;  // between an unknown order and the whole numbers around it

int memory_nesting(const Graph& graph, Value value) {
  std::unordered_map<Id, int> depths;
  const auto has_memory = [&](Id id) { return graph.depends(id, expression::kOnMemory); };
  for (const Id id : expression::reachable(graph, parts(value), has_memory)) {
    if (!has_memory(id)) continue;
    int depth = 0;
    for (const Id arg : graph[id].args) depth = std::max(depth, depths[arg]);
    depths[id] = depth + (is_memory(graph[id].op) ? 1 : 0);
  }
  return std::max(depths[value.real], depths[value.imaginary]);
}

bool hides_a_limit(const Graph& graph, Value value, int axis, double position) {
  Graph scratch;
  const int variable = scratch.new_bound_variable();
  const auto copies = expression::substitute(scratch, deserialize(scratch, serialize(graph, parts(value))),
                                             {{scratch.variable(axis), scratch.variable(variable)}});
  return std::ranges::any_of(copies, [&](Id part) {
    return Integrand(scratch, part, variable, {}).near(scratch.constant(position)).false_zero;
  });
}

bool has_jump(const Graph& graph, Value value, Id variable) {
  return std::ranges::any_of(expression::reachable(graph, parts(value)), [&](Id id) {
    const Op op = graph[id].op;
    return (op == Op::kStep || op == Op::kMin || op == Op::kMax) &&
           graph.depends(id, graph.dependencies(variable));
  });
}

}  // namespace

void Operators::charge(std::size_t operations) {
  work_ += operations;
  if (work_ > kMaxTotalSize) {
    throw Mistake(
        fmt::format("the expressions of this input expand to more than {} operations in all", kMaxTotalSize),
        "make a repeated derivative or integral a field with an equation of its own");
  }
}

void Operators::charge(Value value) {
  const std::size_t size = expression::reachable(graph_, parts(value)).size();
  if (size > kMaxExpressionSize) {
    throw Mistake(fmt::format("this expands to more than {} operations", kMaxExpressionSize),
                  "make an inner part a field with an equation of its own");
  }
  charge(size);
}

Value Operators::derivative(Value value, int variable, int count) {
  for (int k = 0; k < count; ++k) {
    charge(value);
    try {
      value = {expression::differentiate(graph_, value.real, variable),
               expression::differentiate(graph_, value.imaginary, variable)};
    } catch (const expression::GraphError& error) {
      throw Mistake(error.what(),
                    has_jump(graph_, value, graph_.variable(variable))
                        ? "use the flux form: add a field J, with the equations J = D*u_x and u_t = J_x"
                        : "");
    }
  }
  return value;
}

Value Operators::substitute(Value value, const expression::Replacements& replacements) {
  if (replacements.empty()) return value;
  charge(value);
  const std::vector<Id> result = expression::substitute(graph_, parts(value), replacements);
  return {result[0], result[1]};
}

Value Operators::at(Value value, const std::vector<std::optional<Id>>& point) {
  expression::Replacements replacements;
  for (int axis = 0; axis < std::ssize(point); ++axis) {
    if (point[axis]) replacements.emplace(graph_.variable(axis), *point[axis]);
  }
  if (const auto time = problem_.time_axis;
      time && point[*time] && graph_.constant_value(*point[*time]) == problem_.axes[*time].low) {
    for (const Id caputo : expression::find_all(graph_, parts(value), Op::kCaputo)) {
      if (!graph_.depends(graph_[caputo].args[0], 1U << *time)) continue;
      throw Mistake("a fractional derivative has no value at the start of time, only a limit",
                    "give the initial value or velocity itself, as in 'u = ... at t = 0'");
    }
  }
  const Value result = substitute(value, replacements);
  for (int axis = 0; axis < std::ssize(point); ++axis) {
    const auto position = point[axis] ? graph_.constant_value(*point[axis]) : std::nullopt;
    if (position && hides_a_limit(graph_, value, axis, *position)) {
      throw Mistake("a product here is zero times infinity", "write its limit instead");
    }
  }
  return result;
}

Value Operators::at(Value value, const Face& face) {
  std::vector<std::optional<Id>> point;
  for (const auto& fixed : face)
    point.push_back(fixed ? std::optional(graph_.constant(*fixed)) : std::nullopt);
  return at(value, point);
}

Value Operators::sum_over(Value body, const expression::Node& sum) {
  if (memory_nesting(graph_, body) >= kMaxMemoryNesting) {
    throw Mistake(fmt::format("integrals and fractional derivatives nest at most {} deep", kMaxMemoryNesting),
                  "make an inner one a field with an equation of its own");
  }
  const auto of = [&](Id part) {
    expression::Node node = sum;
    node.args.insert(node.args.begin(), part);
    return graph_.make(std::move(node));
  };
  return {of(body.real), of(body.imaginary)};
}

Binding Operators::bind(Id low, Id high) {
  return {graph_.variable(graph_.new_bound_variable()), graph_.new_bound_variable(), low,
          graph_.subtract(high, low)};
}

Id Operators::position(const Binding& binding) {
  return graph_.add(binding.low, graph_.multiply(binding.length, graph_.variable(binding.sigma)));
}

Value Operators::integral(Value body, const Binding& binding) {
  const Id place = position(binding);
  if ((algebra_.dependencies(body) & expression::kOnReads) != 0 &&
      graph_.depends(place, kOnSolution | expression::kOnUnknowns)) {
    throw Mistake("the limits of an integral over a field may depend only on the axes",
                  "keep the limits fixed, and multiply by a smooth cut-off such as (1 + tanh((b - s)/w))/2");
  }
  body = substitute(body, {{binding.variable, place}});
  return algebra_.scale(binding.length,
                        sum_over(body, {.op = Op::kIntegral, .index = binding.sigma, .args = {}}));
}

/// Closes the bounds that are missing, or that touch a whole number, on the side of 1 where the unknown
/// starts.
void Operators::bound_unknown_order(Unknown& unknown) {
  const bool at_one = unknown.start == 1;
  if (unknown.start <= 0 || unknown.start >= 2 || (at_one && unknown.min < 1 && unknown.max > 1)) {
    throw Mistake(fmt::format("the order '{}' starts at {:g}", unknown.name, unknown.start),
                  "start it inside (0, 1) or (1, 2): it stays on that side of 1");
  }
  const double floor = unknown.start > 1 || (at_one && unknown.max > 1) ? 1 : 0;
  if (std::isinf(unknown.min) || unknown.min == floor)
    unknown.min = std::min(floor + kOrderMargin, unknown.start);
  if (std::isinf(unknown.max) || unknown.max == 2)
    unknown.max = std::max(std::min(floor + 1, unknown.max) - kOrderMargin, unknown.start);
}

bool Operators::is_above_one(Id order, std::span<const Binding> bindings) {
  if (const auto value = graph_.constant_value(order); value && (*value <= 0 || *value >= 2)) {
    throw Mistake(fmt::format("the order is {:g}, but must lie between 0 and 2", *value),
                  *value >= 2
                      ? "write a whole derivative as d(e, t, 2), and differentiate e for a higher order"
                      : "write a fractional integral with integral(...)");
  }
  for (const Binding& binding : std::views::reverse(bindings)) {
    order = substitute(algebra_.real(order), {{binding.variable, position(binding)}}).real;
  }
  if (graph_.depends(order, kOnSolution))
    throw Mistake("an order may depend only on the axes and the unknowns");
  if (graph_[order].op == Op::kUnknown) bound_unknown_order(problem_.unknowns[graph_[order].index]);

  constexpr double kRounding = 1e-14;
  charge(algebra_.real(order));
  const Range range = range_of(problem_, order);
  if (range.low >= -kRounding && range.high <= 1 + kRounding) return false;
  if (range.low >= 1 - kRounding && range.high <= 2 + kRounding) return true;
  throw Mistake(
      fmt::format("the order ranges from {:.4g} to {:.4g}, but must stay within (0, 1) or within (1, 2)",
                  range.low, range.high),
      graph_.depends(order, expression::kOnUnknowns) ? "give its unknowns a min and a max that keep it there"
      : graph_.depends(order, expression::kOnBoundVariables) ? "split the integral at order 1"
                                                             : "");
}

// In the variable w = t - t0 or log(t / t0), a derivative of order a in (0, 1) is w^-a times that of the body
// along w sigma, at sigma = 1. Above 1, it is the derivative of order a - 1 of d(body)/dw.
Value Operators::caputo(Value body, Id order, bool hadamard, std::span<const Binding> bindings) {
  if (!problem_.time_axis)
    throw Mistake("a fractional derivative is taken in time", "add an axis named t to [domain]");
  const int axis = *problem_.time_axis;
  if (hadamard && problem_.axes[axis].low <= 0) {
    throw Mistake("hadamard works in log(t), so time must start above 0",
                  "start the domain later, as in t = [1, 2]");
  }
  const Id time = graph_.variable(axis);
  const auto rate = [&] {
    return algebra_.scale(hadamard ? time : graph_.constant(1), derivative(body, axis));
  };
  if (graph_.constant_value(order) == 1.0) return rate();
  if (!expression::find_all(graph_, parts(body), Op::kCaputo).empty()) {
    throw Mistake(
        "a fractional derivative cannot be inside another: the outer one needs its value at the start",
        "make the inner one a field of its own, with an equation 'v = caputo(u, a)' and its initial value");
  }
  const bool above_one = is_above_one(order, bindings);
  if (above_one) {
    body = rate();
    order = graph_.subtract(order, graph_.constant(1));
  }

  const int index = graph_.new_bound_variable();
  memories_[index] = {.order = {.hadamard = hadamard}, .above_one = above_one};
  const Id sigma = graph_.variable(index);
  const Id start = graph_.constant(problem_.axes[axis].low);
  const Id ratio = hadamard ? graph_.divide(time, start) : start;
  const Id elapsed = hadamard ? graph_.apply(Op::kLog, ratio) : graph_.subtract(time, start);
  const Id earlier = hadamard ? graph_.multiply(start, graph_.power(ratio, sigma))
                              : graph_.add(start, graph_.multiply(elapsed, sigma));
  const Value sum =
      sum_over(substitute(body, {{time, earlier}}), {.op = Op::kCaputo, .index = index, .args = {order}});
  return algebra_.scale(graph_.power(elapsed, graph_.negate(order)), sum);
}

Operators::Memory Operators::memory(Id caputo) {
  Memory memory = memories_.at(graph_[caputo].index);
  memory.order.order = graph_.add(graph_[caputo].args[1], graph_.constant(memory.above_one ? 1 : 0));
  return memory;
}

}  // namespace nlpinn::problem
