#include "nlpinn/residual/ansatz.hpp"

#include <algorithm>
#include <cmath>

#include "nlpinn/expression/transform.hpp"

namespace nlpinn::residual {
namespace {

using expression::Graph;
using expression::Id;
using expression::Op;
using problem::Problem;

Id affine(Graph& graph, Scaling scaling, Id value) {
  return graph.add(graph.constant(scaling.offset), graph.scale(scaling.scale, value));
}

/// (x - origin) / length, which is exactly zero at the origin.
Id distance(Graph& graph, int axis, double origin, double length) {
  return graph.scale(1 / length, graph.subtract(graph.variable(axis), graph.constant(origin)));
}

std::vector<Id> features(Graph& graph, const Problem& problem, const Ansatz& ansatz) {
  std::vector<Id> all;
  all.reserve(problem.axes.size() + ansatz.time_powers.size());
  for (int k = 0; k < std::ssize(problem.axes); ++k) {
    all.push_back(distance(graph, k, problem.axes[k].middle(), problem.axes[k].length() / 2));
  }
  if (ansatz.time_powers.empty()) return all;

  const int t = *problem.time_axis;
  const auto& axis = problem.axes[t];
  Id elapsed = distance(graph, t, axis.low, axis.length());
  if (std::ranges::any_of(problem.memory_orders, &problem::MemoryOrder::hadamard)) {
    const Id logarithm = graph.apply(Op::kLog, graph.divide(graph.variable(t), graph.constant(axis.low)));
    elapsed = graph.scale(1 / std::log(axis.high / axis.low), logarithm);
    all[t] = affine(graph, {-1, 2}, elapsed);
  }
  for (const double power : ansatz.time_powers) {
    all.push_back(affine(graph, {-1, 2}, graph.power(elapsed, graph.constant(power))));
  }
  return all;
}

/// bound + range sin^2(angle), measured from the nearer bound, so that a distant one costs no digits and no
/// speed.
Id between(Graph& graph, const problem::Unknown& unknown, Scaling scaling, Id parameter) {
  const double range = unknown.max - unknown.min;
  const bool from_min = scaling.offset - unknown.min <= range / 2;
  const double bound = from_min ? unknown.min : unknown.max;
  const double gap = std::abs(scaling.offset - bound) / range;
  const double step = std::min(scaling.scale / range, 0.5);
  const double phase = std::asin(std::sqrt(gap > 0 ? gap : 1e-4 * step));
  const double rate = step / std::max(std::sin(2 * phase), std::sqrt(step));
  const Id sine = graph.apply(Op::kSin, affine(graph, {phase, rate}, parameter));
  return affine(graph, {bound, from_min ? range : -range}, graph.multiply(sine, sine));
}

/// The unknown is its offset where the parameter is 0, and stays within its bounds. It is reflected at a
/// bound, where an exponential or a logistic would flatten and never let it back.
Id bounded(Graph& graph, const problem::Unknown& unknown, Scaling scaling, Id parameter) {
  constexpr double kRounding = 1e-2;
  const bool below = std::isfinite(unknown.min);
  const bool above = std::isfinite(unknown.max);
  if (below && above) return between(graph, unknown, scaling, parameter);
  if (!below && !above) return affine(graph, scaling, parameter);
  const double bound = below ? unknown.min : unknown.max;
  const double gap = std::abs(scaling.offset - bound) / scaling.scale;
  const double rounding = gap > 0 ? std::min(kRounding, kRounding * gap) : kRounding;
  const Id shifted =
      affine(graph, {gap > 0 ? std::sqrt(gap * (gap + (2 * rounding))) : rounding, 1}, parameter);
  const Id square = graph.multiply(shifted, shifted);
  const Id root = graph.apply(Op::kSqrt, affine(graph, {rounding * rounding, 1}, square));
  return affine(graph, {bound, below ? scaling.scale : -scaling.scale},
                graph.divide(square, affine(graph, {rounding, 1}, root)));
}

/// The Hermite basis polynomial of one condition among those of its axis.
Id basis(Graph& graph, const Prescribed& own, const std::vector<Prescribed>& all) {
  Id product = own.order == 1 ? distance(graph, own.axis, own.position, 1) : graph.constant(1);
  double slope = 0;
  bool slope_given = false;
  for (const auto& other : all) {
    if (other.position == own.position) {
      slope_given = slope_given || other.order == 1;
    } else {
      product =
          graph.multiply(product, distance(graph, own.axis, other.position, own.position - other.position));
      slope += 1 / (own.position - other.position);
    }
  }
  if (own.order == 1 || !slope_given) return product;
  return graph.multiply(product, affine(graph, {1, -slope}, distance(graph, own.axis, own.position, 1)));
}

Id build_in(Graph& graph, Id u, const std::vector<Prescribed>& conditions) {
  Id sum = u;
  for (const auto& given : conditions) {
    const Id measured = given.order == 1 ? differentiate(graph, u, given.axis) : u;
    const Id on_face =
        substitute(graph, measured, {{graph.variable(given.axis), graph.constant(given.position)}});
    sum =
        graph.add(sum, graph.multiply(basis(graph, given, conditions), graph.subtract(given.value, on_face)));
  }
  return sum;
}

/// Network output `output` as a component of `field`, with the conditions built in.
Id component_formula(Graph& graph, const Problem& problem, const problem::Field& field, int output,
                     Scaling scaling, const std::vector<Prescribed>& conditions) {
  const std::vector<Id> point = current_point(graph, problem.axes, field);

  Id factor = graph.constant(scaling.scale);
  for (const auto& given : conditions) {
    if (given.axis == problem.time_axis) continue;
    const double middle = problem.axes[given.axis].middle();
    factor = graph.multiply(factor, distance(graph, given.axis, given.position, middle - given.position));
  }
  Id u = graph.add(graph.constant(scaling.offset), graph.multiply(factor, graph.read(output, {}, point)));
  for (const int axis : field.axes) {
    std::vector<Prescribed> along;
    std::ranges::copy_if(conditions, std::back_inserter(along),
                         [&](const auto& c) { return c.axis == axis; });
    u = build_in(graph, u, along);
  }
  return u;
}

}  // namespace

Model make_model(const Problem& problem, const Ansatz& ansatz) {
  Model model;
  Graph& graph = model.graph;
  model.axes = static_cast<int>(problem.axes.size());
  model.features = features(graph, problem, ansatz);

  expression::Replacements unknowns;
  for (int k = 0; k < std::ssize(problem.unknowns); ++k) {
    model.unknowns.push_back(bounded(graph, problem.unknowns[k], ansatz.unknowns[k], graph.unknown(k)));
    unknowns[graph.unknown(k)] = model.unknowns.back();
  }

  const auto add_component = [&](int like, const std::vector<Prescribed>& conditions) {
    model.components.push_back(component_formula(graph, problem, problem.field_of(like),
                                                 static_cast<int>(model.components.size()),
                                                 ansatz.components[like], conditions));
  };
  for (int component = 0; component < problem.components(); ++component) {
    std::vector<Prescribed> conditions;
    for (Prescribed given : ansatz.built_in) {
      if (given.component != component) continue;
      given.value =
          substitute(graph, deserialize(graph, serialize(problem.graph, {&given.value, 1}))[0], unknowns);
      conditions.push_back(given);
    }
    add_component(component, conditions);
  }
  for (const auto& mirror : ansatz.mirrors) add_component(mirror.component, {});

  model.architecture.inputs = static_cast<int>(model.features.size());
  model.architecture.outputs = static_cast<int>(model.components.size());
  model.recipe = {ansatz.built_in.empty() ? 0.0 : 1.0};
  for (const auto& [offset, scale] : ansatz.components)
    model.recipe.insert(model.recipe.end(), {offset, scale});
  return model;
}

std::vector<double> unknown_values(const Model& model, std::span<const double> parameters) {
  const auto own = parameters.last(model.unknowns.size());
  return evaluate(model.graph, model.unknowns, [&](Id leaf) { return own[model.graph[leaf].index]; });
}

}  // namespace nlpinn::residual
