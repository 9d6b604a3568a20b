// Local rewrites towards one form: signs move outwards or into a constant factor, and constants gather. They
// make mirror images such as 2 - (2 - x) the same node as x, so that reads at one point are shared.

#include "expression/simplify.hpp"

#include <cmath>

#include "nlpinn/expression/transform.hpp"

namespace nlpinn::expression {
namespace {

using Simpler = std::optional<Id>;

constexpr int kLargestProductPower = 16;

/// The operand of -x.
Simpler negated(const Graph& graph, Id id) {
  return graph[id].op == Op::kNegate ? Simpler(graph[id].args[0]) : std::nullopt;
}

/// The constant c of (c op x).
std::optional<double> leading_constant(const Graph& graph, Id id, Op op) {
  return graph[id].op == op ? graph.constant_value(graph[id].args[0]) : std::nullopt;
}

/// Constant terms gather only without rounding, or (1 - x) + 1e-20 would lose its guard at x = 1.
bool sum_is_exact(double a, double b) { return (a + b) - a == b && (a + b) - b == a; }

Simpler simplify_add(Graph& graph, Id a, Id b) {
  if (graph.is_zero(a)) return b;
  if (a == b) return graph.scale(2, a);
  for (const auto& [x, y] : {std::pair(a, b), std::pair(b, a)}) {
    if (const auto operand = negated(graph, y)) return graph.subtract(x, *operand);
    if (graph[y].op == Op::kSubtract && graph[y].args[1] == x) return graph[y].args[0];
  }
  if (const auto outer = graph.constant_value(a)) {
    for (const Op op : {Op::kAdd, Op::kSubtract}) {
      const auto inner = leading_constant(graph, b, op);
      if (inner && sum_is_exact(*outer, *inner)) {
        return graph.apply(op, graph.constant(*outer + *inner), graph[b].args[1]);
      }
    }
  }
  return std::nullopt;
}

Simpler simplify_subtract(Graph& graph, Id a, Id b) {
  if (a == b) return graph.constant(0);
  if (graph.is_zero(a)) return graph.negate(b);
  if (const auto value = graph.constant_value(b)) return graph.add(graph.constant(-*value), a);
  if (const auto operand = negated(graph, b)) return graph.add(a, *operand);
  if (const auto operand = negated(graph, a)) return graph.negate(graph.add(*operand, b));
  const Node& left = graph[a];
  const Node& right = graph[b];
  if (right.op == Op::kSubtract && right.args[0] == a) return right.args[1];
  if (left.op == Op::kSubtract && left.args[0] == b) return graph.negate(left.args[1]);
  for (const int k : {0, 1}) {
    if (left.op == Op::kAdd && left.args[k] == b) return left.args[1 - k];
    if (right.op == Op::kAdd && right.args[k] == a) return graph.negate(right.args[1 - k]);
  }
  if (left.op == Op::kAdd && right.op == Op::kAdd && left.args[0] == right.args[0]) {
    return graph.subtract(left.args[1], right.args[1]);
  }
  if (const auto outer = graph.constant_value(a)) {
    for (const auto& [op, opposite] :
         {std::pair(Op::kAdd, Op::kSubtract), std::pair(Op::kSubtract, Op::kAdd)}) {
      const auto inner = leading_constant(graph, b, op);
      if (inner && sum_is_exact(*outer, -*inner)) {
        return graph.apply(opposite, graph.constant(*outer - *inner), right.args[1]);
      }
    }
  }
  return std::nullopt;
}

Simpler simplify_scale(Graph& graph, Id factor, Id b) {
  const double value = graph[factor].value;
  if (value == 1) return b;
  if (value == -1) return graph.negate(b);
  if (const auto operand = negated(graph, b)) return graph.scale(-value, *operand);
  if (graph[b].op == Op::kDivide && graph[b].args[1] == factor) return graph[b].args[0];
  const auto inner = leading_constant(graph, b, Op::kMultiply);
  if (inner && std::isnormal(value * *inner)) return graph.scale(value * *inner, graph[b].args[1]);
  return std::nullopt;
}

Simpler simplify_multiply(Graph& graph, Id a, Id b) {
  if (graph.constant_value(a)) return simplify_scale(graph, a, b);
  if (const auto operand = negated(graph, a)) return graph.negate(graph.multiply(*operand, b));
  if (const auto operand = negated(graph, b)) return graph.negate(graph.multiply(a, *operand));
  // These squares are smooth where their factors are not.
  if (a == b && graph[a].op == Op::kSqrt) return graph[a].args[0];
  if (a == b && graph[a].op == Op::kAbs) return graph.multiply(graph[a].args[0], graph[a].args[0]);
  return std::nullopt;
}

Simpler simplify_divide(Graph& graph, Id a, Id b) {
  if (graph.is_zero(a)) return a;
  if (a == b) return graph.constant(1);
  if (const auto operand = negated(graph, a)) return graph.negate(graph.divide(*operand, b));
  if (const auto operand = negated(graph, b)) return graph.negate(graph.divide(a, *operand));
  if (const auto divisor = graph.constant_value(b)) {
    int exponent = 0;
    const bool power_of_two = std::abs(std::frexp(*divisor, &exponent)) == 0.5;
    if (power_of_two && std::isnormal(1 / *divisor)) return graph.scale(1 / *divisor, a);
    const auto factor = leading_constant(graph, a, Op::kMultiply);
    if (factor && std::isnormal(*factor / *divisor)) return graph.scale(*factor / *divisor, graph[a].args[1]);
  }
  return std::nullopt;
}

Simpler simplify_negate(Graph& graph, Id a) {
  if (const auto operand = negated(graph, a)) return operand;
  if (graph[a].op == Op::kSubtract) return graph.subtract(graph[a].args[1], graph[a].args[0]);
  if (const auto factor = leading_constant(graph, a, Op::kMultiply)) {
    return graph.scale(-*factor, graph[a].args[1]);
  }
  if (const auto term = leading_constant(graph, a, Op::kAdd)) {
    return graph.subtract(graph.constant(-*term), graph[a].args[1]);
  }
  return std::nullopt;
}

Id power_by_squaring(Graph& graph, Id base, int exponent) {
  if (exponent == 0) return graph.constant(1);
  const Id rest =
      exponent > 1 ? power_by_squaring(graph, graph.multiply(base, base), exponent / 2) : graph.constant(1);
  return exponent % 2 == 1 ? graph.multiply(base, rest) : rest;
}

Simpler simplify_power(Graph& graph, Id base, Id exponent) {
  if (graph.is_zero(base) || graph.constant_value(base) == 1.0) return base;
  const auto value = graph.constant_value(exponent);
  if (!value) return std::nullopt;
  if (*value == 0.5) return graph.apply(Op::kSqrt, base);
  if (*value != std::round(*value) || std::abs(*value) > kLargestProductPower) return std::nullopt;
  const Id product = power_by_squaring(graph, base, static_cast<int>(std::abs(*value)));
  return *value < 0 ? graph.divide(graph.constant(1), product) : product;
}

Simpler simplify_parity(Graph& graph, Op op, Id a, bool odd) {
  const auto operand = negated(graph, a);
  if (!operand) return std::nullopt;
  const Id value = graph.apply(op, *operand);
  return odd ? graph.negate(value) : value;
}

Simpler simplify_memory(Graph& graph, const Node& node) {
  if (contains(graph, node.args[0], graph.variable(node.index))) return std::nullopt;
  return node.op == Op::kIntegral ? node.args[0] : graph.constant(0);
}

Simpler fold_constants(Graph& graph, const Node& node) {
  boost::container::small_vector<double, 3> values;
  for (const Id arg : node.args) {
    if (graph[arg].op != Op::kConstant) return std::nullopt;
    values.push_back(graph[arg].value);
  }
  return graph.constant(compute(node.op, node.index, {values.data(), values.size()}));
}

}  // namespace

std::optional<Id> simplify(Graph& graph, const Node& node) {
  if (node.op < Op::kAdd) return std::nullopt;
  if (is_memory(node.op)) return simplify_memory(graph, node);
  const Id a = node.args.front();
  const Id b = node.args.back();
  // Before folding, so that t^0.5 * log(t) is 0 at t = 0.
  if (node.op == Op::kMultiply && (graph.is_zero(a) || graph.is_zero(b))) return graph.constant(0);
  if (const auto folded = fold_constants(graph, node)) return folded;
  switch (node.op) {
    case Op::kAdd:
      return simplify_add(graph, a, b);
    case Op::kSubtract:
      return simplify_subtract(graph, a, b);
    case Op::kMultiply:
      return simplify_multiply(graph, a, b);
    case Op::kDivide:
      return simplify_divide(graph, a, b);
    case Op::kNegate:
      return simplify_negate(graph, a);
    case Op::kPower:
      return simplify_power(graph, a, b);
    case Op::kSin:
    case Op::kTan:
    case Op::kSinh:
    case Op::kTanh:
    case Op::kErf:
      return simplify_parity(graph, node.op, a, true);
    case Op::kCos:
    case Op::kCosh:
    case Op::kSech:
    case Op::kAbs:
      return simplify_parity(graph, node.op, a, false);
    case Op::kMin:
    case Op::kMax:
      return a == b ? Simpler(a) : std::nullopt;
    case Op::kChebyshev:
      return node.args.size() == 2 ? Simpler(b) : std::nullopt;
    default:
      return std::nullopt;
  }
}

}  // namespace nlpinn::expression
