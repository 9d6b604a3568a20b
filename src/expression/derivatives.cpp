// Forward and reverse differentiation, from one table of local derivatives.

#include <algorithm>
#include <limits>
#include <numbers>
#include <string>
#include <unordered_set>

#include "nlpinn/expression/transform.hpp"

namespace nlpinn::expression {
namespace {

Id next_in_family(Graph& graph, Node node) {
  ++node.index;
  return graph.make(std::move(node));
}

Id chebyshev_partial(Graph& graph, const Node& node, std::size_t arg) {
  const Id zero = graph.constant(0);
  Node series{.op = Op::kChebyshev, .args = {node.args[0]}};
  if (arg > 0) {
    series.args.resize(arg, zero);
    series.args.push_back(graph.constant(1));
    return graph.make(std::move(series));
  }
  // d_{k-1} = d_{k+1} + 2 k c_k, with d_0 halved. Coefficient k is argument k + 1.
  const std::size_t degree = node.args.size() - 2;
  series.args.resize(degree + 3, zero);
  for (std::size_t k = degree; k > 0; --k) {
    series.args[k] = graph.add(series.args[k + 2], graph.scale(2.0 * k, node.args[k + 1]));
  }
  series.args[1] = graph.scale(0.5, series.args[1]);
  series.args.resize(degree + 1);
  return graph.make(std::move(series));
}

Id power_partial(Graph& graph, Id id, std::size_t arg) {
  const Id base = graph[id].args[0];
  const Id exponent = graph[id].args[1];
  if (arg == 0)
    return graph.multiply(exponent, graph.power(base, graph.subtract(exponent, graph.constant(1))));
  // The smallest number keeps t^a log(t) at 0 where t is.
  const Id guarded = graph.add(base, graph.constant(std::numeric_limits<double>::min()));
  return graph.multiply(id, graph.apply(Op::kLog, guarded));
}

/// `seed` times the derivative of an operation with respect to one argument.
Id chain(Graph& graph, Id id, std::size_t arg, Id seed) {
  const Node& node = graph[id];
  const Id a = node.args.front();
  const Id b = node.args.back();
  const Id own = node.args[arg];
  const Id other = arg == 0 ? b : a;
  const auto times = [&](Id factor) { return graph.multiply(seed, factor); };
  const auto of_a = [&](Op op) { return graph.apply(op, a); };
  const auto square = [&](Id x) { return graph.multiply(x, x); };
  const auto gaussian = [&](double factor) {
    return graph.scale(factor * std::numbers::inv_sqrtpi, graph.apply(Op::kExp, graph.negate(square(a))));
  };
  switch (node.op) {
    case Op::kAdd:
      return seed;
    case Op::kSubtract:
      return arg == 0 ? seed : graph.negate(seed);
    case Op::kMultiply:
      return times(other);
    case Op::kDivide: {
      const Id quotient = graph.divide(seed, b);
      return arg == 0 ? quotient : graph.negate(graph.multiply(quotient, id));
    }
    case Op::kNegate:
      return graph.negate(seed);
    case Op::kPower:
      return times(power_partial(graph, id, arg));
    case Op::kSin:
      return times(of_a(Op::kCos));
    case Op::kCos:
      return graph.negate(times(of_a(Op::kSin)));
    case Op::kTan:
      return times(graph.add(square(id), graph.constant(1)));
    case Op::kExp:
      return times(id);
    case Op::kLog:
      return graph.divide(seed, a);
    case Op::kSqrt:
      return graph.divide(graph.scale(0.5, seed), id);
    case Op::kSinh:
      return times(of_a(Op::kCosh));
    case Op::kCosh:
      return times(of_a(Op::kSinh));
    case Op::kTanh:
      return times(square(of_a(Op::kSech)));
    case Op::kSech:
      return graph.negate(times(graph.multiply(id, of_a(Op::kTanh))));
    case Op::kAbs: {
      const Id doubled = graph.scale(2, of_a(Op::kStep));
      return times(graph.add(doubled, graph.constant(-1)));
    }
    case Op::kStep:
      return graph.constant(0);
    case Op::kMin:
      return times(graph.apply(Op::kStep, graph.subtract(other, own)));
    case Op::kMax:
      return times(graph.apply(Op::kStep, graph.subtract(own, other)));
    case Op::kAtan2: {
      const Id first = square(a);
      const Id slope = graph.divide(other, graph.add(first, square(b)));
      return times(arg == 0 ? slope : graph.negate(slope));
    }
    case Op::kErf:
      return times(gaussian(2));
    case Op::kErfc:
      return times(gaussian(-2));
    case Op::kGamma:
      return times(graph.multiply(id, of_a(Op::kPolygamma)));
    case Op::kPolygamma:
      return times(next_in_family(graph, node));
    case Op::kMittagLeffler:
      if (arg < 2) throw GraphError("mittag_leffler(a, b, z) can be differentiated only in z");
      return times(next_in_family(graph, node));
    case Op::kChebyshev:
      return times(chebyshev_partial(graph, node, arg));
    default:
      throw std::logic_error("integrals must be discretised before they are pulled back");
  }
}

/// The term of a node's derivative that comes from one argument, whose derivative is `slope`.
Id push_forward(Graph& graph, Id id, std::size_t arg, Id slope) {
  Node node = graph[id];
  switch (node.op) {
    case Op::kStep:
    case Op::kMin:
    case Op::kMax:
      throw GraphError("this differentiates across a jump or a kink (step, min, max or abs)");
    case Op::kRead:
      if (total_order(node.orders) >= kMaxDerivativeOrder) {
        throw GraphError("a field can be differentiated at most " + std::to_string(kMaxDerivativeOrder) +
                         " times");
      }
      ++node.orders[arg];
      return graph.multiply(slope, graph.make(std::move(node)));
    case Op::kIntegral:
    case Op::kCaputo:
      if (arg == 0) {
        node.args[0] = slope;
        return graph.make(std::move(node));
      }
      ++node.orders[0];
      return graph.multiply(slope, graph.make(std::move(node)));
    default:
      return chain(graph, id, arg, slope);
  }
}

void accumulate(Graph& graph, Replacements& sums, Id id, Id term) {
  const auto [entry, is_first] = sums.emplace(id, term);
  if (!is_first) entry->second = graph.add(entry->second, term);
}

Id sum_or_zero(Graph& graph, const Replacements& sums, Id id) {
  const auto found = sums.find(id);
  return found == sums.end() ? graph.constant(0) : found->second;
}

}  // namespace

Id differentiate(Graph& graph, Id root, int variable) {
  const Id leaf = graph.variable(variable);
  const auto varies = [&](Id id) {
    const bool binds = is_memory(graph[id].op) && graph[id].index == variable;
    return !binds && graph.depends(id, graph.dependencies(leaf));
  };
  Replacements slopes{{leaf, graph.constant(1)}};
  for (const Id id : reachable(graph, std::span(&root, 1), varies)) {
    if (!varies(id)) continue;
    for (std::size_t arg = 0; arg < graph[id].args.size(); ++arg) {
      const Id slope = sum_or_zero(graph, slopes, graph[id].args[arg]);
      if (!graph.is_zero(slope)) accumulate(graph, slopes, id, push_forward(graph, id, arg, slope));
    }
  }
  return sum_or_zero(graph, slopes, root);
}

Id differentiate(Graph& graph, Id root, const MultiIndex& orders) {
  for (int axis = 0; axis < kMaxAxes; ++axis) {
    for (int k = 0; k < orders[axis]; ++k) root = differentiate(graph, root, axis);
  }
  return root;
}

std::vector<Id> pull_back(Graph& graph, std::span<const Id> roots, std::span<const Id> cotangents,
                          std::span<const Id> leaves) {
  std::unordered_set<Id> active(leaves.begin(), leaves.end());
  const auto is_inner = [&](Id id) { return graph[id].op >= Op::kAdd && !active.contains(id); };
  std::vector<Id> path;
  for (const Id id : reachable(graph, roots, is_inner)) {
    if (is_inner(id) && std::ranges::any_of(graph[id].args, [&](Id arg) { return active.contains(arg); })) {
      active.insert(id);
      path.push_back(id);
    }
  }

  Replacements adjoints;
  for (std::size_t k = 0; k < roots.size(); ++k) accumulate(graph, adjoints, roots[k], cotangents[k]);
  std::ranges::reverse(path);
  for (const Id id : path) {
    const Id seed = sum_or_zero(graph, adjoints, id);
    if (graph.is_zero(seed)) continue;
    for (std::size_t arg = 0; arg < graph[id].args.size(); ++arg) {
      const Id operand = graph[id].args[arg];
      if (active.contains(operand)) accumulate(graph, adjoints, operand, chain(graph, id, arg, seed));
    }
  }

  std::vector<Id> results;
  results.reserve(leaves.size());
  for (const Id leaf : leaves) results.push_back(sum_or_zero(graph, adjoints, leaf));
  return results;
}

std::vector<std::pair<Id, Id>> partial_derivatives(Graph& graph, Id root) {
  std::vector<Id> leaves =
      reachable(graph, std::span(&root, 1), [&](Id id) { return graph[id].op != Op::kRead; });
  std::erase_if(leaves, [&](Id id) {
    return graph[id].op != Op::kRead && graph[id].op != Op::kInput && graph[id].op != Op::kUnknown;
  });
  const Id one = graph.constant(1);
  const std::vector<Id> slopes = pull_back(graph, std::span(&root, 1), std::span(&one, 1), leaves);
  std::vector<std::pair<Id, Id>> partials;
  for (std::size_t k = 0; k < leaves.size(); ++k) {
    if (!graph.is_zero(slopes[k])) partials.emplace_back(leaves[k], slopes[k]);
  }
  return partials;
}

}  // namespace nlpinn::expression
