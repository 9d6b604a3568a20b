// With highest time derivative of order a, a term t^p elsewhere in an equation drives t^(p + a) in the
// solution. So a constant drives t^a, a lower derivative of order b turns that into t^(2a - b), and forcing
// adds its own.

#include <algorithm>
#include <cmath>
#include <set>

#include "nlpinn/expression/transform.hpp"
#include "nlpinn/residual/ansatz.hpp"

namespace nlpinn::residual {
namespace {

using expression::Id;
using expression::Op;
using problem::Problem;

constexpr double kSmoothEnough = 3.5;
constexpr std::size_t kMostPowers = 3;

/// Whether t^power is a product of t and the powers chosen so far.
bool is_product(double power, std::span<const double> chosen) {
  if (power < -1e-9) return false;
  if (chosen.empty()) return std::abs(power - std::round(power)) < 1e-9;
  return is_product(power, chosen.subspan(1)) || is_product(power - chosen[0], chosen);
}

/// The exponents of the powers and square roots of things that vanish linearly at the start.
std::set<double> typed_powers(const Problem& problem, const std::vector<Id>& roots) {
  const auto& graph = problem.graph;
  const auto& time = problem.axes[*problem.time_axis];
  const auto vanishes = [&](Id base) {
    if (graph.dependencies(base) != 1U << *problem.time_axis) return false;
    const auto at = [&](double share) {
      return evaluate(graph, {&base, 1}, [&](Id) { return time.low + (share * time.length()); })[0];
    };
    return at(0) == 0 && std::abs((at(2e-4) / at(1e-4)) - 2) < 1e-2;
  };
  // The factor t^-a in front of a memory operator is no forcing.
  std::set<Id> prefactors;
  std::set<double> powers;
  const auto nodes = reachable(graph, roots);
  for (const Id id : nodes) {
    if (graph[id].op == Op::kMultiply && graph.depends(id, expression::kOnMemory)) {
      prefactors.insert(graph[id].args.begin(), graph[id].args.end());
    }
  }
  for (const Id id : nodes) {
    const auto& node = graph[id];
    if ((node.op != Op::kSqrt && node.op != Op::kPower) || !vanishes(node.args[0])) continue;
    const auto exponent = node.op == Op::kSqrt ? 0.5 : graph.constant_value(node.args[1]);
    if (exponent && (*exponent >= 0 || !prefactors.contains(id))) powers.insert(*exponent);
  }
  return powers;
}

}  // namespace

std::vector<double> likely_time_powers(const Problem& problem) {
  if (!problem.time_axis) return {};
  const auto& graph = problem.graph;
  const std::vector<Id> equations = problem.residuals({problem::Statement::Kind::kEquation});
  const std::vector<Id> conditions = problem.residuals({problem::Statement::Kind::kCondition});

  std::set<double> orders;
  std::vector<double> candidates;
  for (const auto& memory : problem.memory_orders) {
    if (const auto order = graph.constant_value(memory.order)) {
      orders.insert(*order);
      continue;
    }
    // Two fixed powers follow any order between the same whole numbers well enough.
    const bool distributed = graph.depends(memory.order, expression::kOnBoundVariables);
    const double typical = evaluate(graph, {&memory.order, 1}, [&](Id leaf) {
      const auto& node = graph[leaf];
      if (node.op == Op::kUnknown) return problem.unknowns[node.index].start;
      return distributed && node.index >= kMaxAxes ? 0.99 : problem.axes[node.index].middle();
    })[0];
    const double whole = typical > 1 ? 1 : 0;
    candidates.insert(candidates.end(), {whole + 0.3, whole + 0.65});
    orders.insert(whole + 0.65);
  }
  const auto outside_memory = [&](Id id) { return graph[id].op != Op::kCaputo; };
  for (const Id id : reachable(graph, equations, outside_memory)) {
    if (graph[id].op == Op::kRead) orders.insert(graph[id].orders[*problem.time_axis]);
  }

  const double highest = orders.empty() ? 0 : *orders.rbegin();
  candidates.push_back(highest);
  for (const double order : orders) {
    if (order > 0) candidates.push_back((2 * highest) - order);
  }
  for (const double power : typed_powers(problem, equations)) candidates.push_back(power + highest);
  for (const double power : typed_powers(problem, conditions)) candidates.push_back(power);

  // Below this a power has an infinite derivative of an order that the start prescribes.
  const double least = std::max(std::ceil(highest) - 1, 0.0) + 1e-3;
  std::ranges::sort(candidates);
  std::vector<double> chosen;
  for (const double power : candidates) {
    if (power > least && power < kSmoothEnough && chosen.size() < kMostPowers && !is_product(power, chosen)) {
      chosen.push_back(power);
    }
  }
  return chosen;
}

}  // namespace nlpinn::residual
