#include "nlpinn/problem/discretize.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <string>

#include "nlpinn/calculus/rules.hpp"
#include "nlpinn/expression/transform.hpp"
#include "problem/integral_sum.hpp"
#include "problem/integrand.hpp"

namespace nlpinn::problem {
namespace {

using expression::Graph;
using expression::Id;
using expression::Node;
using expression::Op;

struct Resolution {
  int caputo_nodes;
  int mapping;
  IntegralResolution integral;
};

constexpr std::array<Resolution, kFinestLevel + 1> kLevels{
    {{16, 3, {14, 3}}, {24, 4, {21, 4}}, {36, 4, {32, 5}}, {54, 5, {48, 6}}}};

/// For operators without fields, by how many of them nest. Each multiplies the size of the graph by its
/// nodes.
constexpr std::array<Resolution, 4> kFieldless{
    {{56, 5, {64, 8}}, {36, 5, {40, 7}}, {16, 4, {20, 4}}, {8, 3, {8, 2}}}};

constexpr int kChebyshevTerms = 28;

/// Stands for 0 where the value at 0 is a limit. Its square is still a normal number.
constexpr double kAlmostZero = 1e-150;

/// For each operator without fields, by its variable: the longest chain of such operators that it is part of.
std::map<int, int> nesting_depths(const Graph& graph, std::span<const Id> roots) {
  const auto counts = [&](Id id) {
    return is_memory(graph[id].op) && !graph.depends(id, expression::kOnReads) ? 1 : 0;
  };
  std::vector<Id> ids =
      expression::reachable(graph, roots, [&](Id id) { return graph.depends(id, expression::kOnMemory); });
  std::erase_if(ids, [&](Id id) { return !graph.depends(id, expression::kOnMemory); });
  std::unordered_map<Id, int> below;
  for (const Id id : ids) {
    int deepest = 0;
    for (const Id arg : graph[id].args) deepest = std::max(deepest, below[arg]);
    below[id] = deepest + counts(id);
  }
  std::ranges::reverse(ids);
  std::unordered_map<Id, int> above;
  std::map<int, int> depths;
  for (const Id id : ids) {
    const int outer = above[id];
    for (const Id arg : graph[id].args) above[arg] = std::max(above[arg], outer + counts(id));
    if (counts(id) == 1) depths[graph[id].index] = std::max(depths[graph[id].index], outer + below[id]);
  }
  return depths;
}

class Discretizer {
 public:
  Discretizer(Graph& graph, std::span<const Id> roots, const Discretization& discretization)
      : graph_(graph), discretization_(discretization), depths_(nesting_depths(graph, roots)) {}

  /// The operators inside it are sums already.
  Id expand(Id id) {
    const Node& node = graph_[id];
    if (!is_memory(node.op)) return id;
    const bool has_fields = graph_.depends(node.args[0], expression::kOnReads);
    const int depth = std::clamp<int>(depths_[node.index], 1, kFieldless.size());
    const Resolution& resolution = has_fields ? kLevels.at(discretization_.level) : kFieldless[depth - 1];
    if (node.op == Op::kIntegral) {
      return sum_integral(graph_, node, resolution.integral, discretization_);
    }
    return caputo(node, resolution, has_fields ? discretization_.scheme : TimeScheme::kQuadrature);
  }

 private:
  /// A rule whose weights are expressions.
  struct Weighted {
    std::vector<double> nodes;
    std::vector<Id> weights;
  };

  [[nodiscard]] calculus::Rule caputo_rule(double order, const Resolution& resolution, TimeScheme scheme,
                                           bool fixed_nodes) const {
    const int count = resolution.caputo_nodes;
    if (scheme == TimeScheme::kQuadrature) {
      // Fixed nodes are exact to only half the degree, so they get a quarter more.
      return fixed_nodes ? calculus::caputo_fixed_nodes(order, count + (count / 4), resolution.mapping)
                         : calculus::caputo_quadrature(order, count, resolution.mapping);
    }
    if (discretization_.steps < 1) throw std::logic_error("a time scheme needs at least one step");
    return (scheme == TimeScheme::kL1 ? calculus::caputo_l1 : calculus::caputo_pqi)(order,
                                                                                    discretization_.steps);
  }

  /// The weights as series in the variable `order_`.
  const Weighted& series_rule(const Resolution& resolution, TimeScheme scheme) {
    const auto [entry, is_new] = series_.try_emplace({&resolution, scheme});
    Weighted& rule = entry->second;
    if (!is_new) return rule;
    if (!order_) order_ = graph_.new_bound_variable();
    const auto weights = [&](double order) {
      calculus::Rule sample = caputo_rule(order, resolution, scheme, true);
      rule.nodes = sample.nodes;
      return sample.weights;
    };
    const Id argument = graph_.add(graph_.scale(2, graph_.variable(*order_)), graph_.constant(-1));
    for (std::vector<double>& coefficients : calculus::chebyshev_fit(weights, kChebyshevTerms)) {
      const auto size = [](double value) { return std::abs(value); };
      const double noise = 1e-15 * size(std::ranges::max(coefficients, {}, size));
      while (size(coefficients.back()) < noise) coefficients.pop_back();
      Node series{.op = Op::kChebyshev, .args = {argument}};
      for (const double coefficient : coefficients) series.args.push_back(graph_.constant(coefficient));
      rule.weights.push_back(graph_.make(std::move(series)));
    }
    return rule;
  }

  Weighted weighted_rule(const Node& node, const Resolution& resolution, TimeScheme scheme) {
    const auto order = graph_.constant_value(node.args[1]);
    if (order && (std::isnan(*order) || *order < 0 || *order > 1)) {
      throw expression::GraphError("a Caputo rule has no order " + std::to_string(*order));
    }
    if (order && node.orders[0] == 0) {
      const calculus::Rule numbers = caputo_rule(*order, resolution, scheme, false);
      Weighted rule{numbers.nodes, {}};
      for (const double weight : numbers.weights) rule.weights.push_back(graph_.constant(weight));
      return rule;
    }
    Weighted rule = series_rule(resolution, scheme);
    for (Id& weight : rule.weights) {
      for (int k = 0; k < node.orders[0]; ++k) weight = expression::differentiate(graph_, weight, *order_);
    }
    rule.weights = expression::substitute(graph_, rule.weights, {{graph_.variable(*order_), node.args[1]}});
    return rule;
  }

  // Weights multiply differences, so a constant has no derivative however they were rounded. The largest lie
  // next to 1; a time scheme's are moderate, and its differences from the start serve every step.
  Id caputo(const Node& node, const Resolution& resolution, TimeScheme scheme) {
    const Weighted rule = weighted_rule(node, resolution, scheme);
    const Id body = node.args[0];
    const bool is_limit =
        Integrand(graph_, body, node.index, discretization_).near(graph_.constant(0)).indeterminate;
    const auto at = [&](double sigma) {
      const Id place = graph_.constant(sigma == 0 && is_limit ? kAlmostZero : sigma);
      return expression::substitute(graph_, body, {{graph_.variable(node.index), place}});
    };
    const Id base = at(scheme == TimeScheme::kQuadrature ? 1 : 0);
    Id sum = graph_.constant(0);
    for (std::size_t k = 0; k < rule.nodes.size(); ++k) {
      sum = graph_.add(sum, graph_.multiply(rule.weights[k], graph_.subtract(at(rule.nodes[k]), base)));
    }
    return sum;
  }

  Graph& graph_;
  Discretization discretization_;
  std::map<int, int> depths_;
  std::optional<int> order_;
  std::map<std::pair<const Resolution*, TimeScheme>, Weighted> series_;
};

}  // namespace

std::vector<Id> discretize(Graph& graph, std::span<const Id> roots, const Discretization& discretization) {
  Discretizer discretizer(graph, roots, discretization);
  return expression::rewrite(graph, roots, expression::kOnMemory,
                             [&](Id id) { return discretizer.expand(id); });
}

}  // namespace nlpinn::problem
