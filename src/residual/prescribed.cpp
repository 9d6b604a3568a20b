#include "nlpinn/residual/prescribed.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "nlpinn/expression/program.hpp"
#include "nlpinn/expression/transform.hpp"
#include "nlpinn/problem/discretize.hpp"
#include "nlpinn/residual/model.hpp"
#include "nlpinn/residual/points.hpp"

namespace nlpinn::residual {
namespace {

using expression::Graph;
using expression::Id;
using expression::Op;
using problem::Problem;

constexpr int kSamples = 256;
/// Enough to come near a single point, such as the tip of a cone in a corner of a cube.
constexpr int kSamplesForRoots = 16384;

/// The residual must be a number times one read, plus data; the read must be at the current point but for one
/// axis.
std::optional<Prescribed> as_prescribed(Problem& problem, const problem::Piece& piece, Id residual) {
  Graph& graph = problem.graph;
  const Id sum = problem::discretize(graph, {&residual, 1}, {})[0];
  const auto reads = find_all(graph, {&sum, 1}, Op::kRead);
  if (reads.size() != 1) return std::nullopt;
  const auto& read = graph[reads[0]];

  std::optional<Prescribed> found;
  const auto& own_axes = problem.field_of(read.index).axes;
  for (int axis = 0; axis < std::ssize(problem.axes); ++axis) {
    const auto position = graph.constant_value(read.args[axis]);
    if (std::ranges::find(own_axes, axis) == own_axes.end()) {
      if (!piece.fixed[axis] && graph.depends(sum, 1U << axis)) return std::nullopt;
    } else if (position && !found && !graph.depends(sum, 1U << axis)) {
      found = {.component = read.index, .axis = axis, .position = *position, .order = read.orders[axis]};
    } else if (read.args[axis] != graph.variable(axis)) {
      return std::nullopt;
    }
  }
  const Id one = graph.constant(1);
  const auto slope = graph.constant_value(pull_back(graph, {&sum, 1}, {&one, 1}, reads)[0]);
  const bool jumps_with_field = std::ranges::any_of(
      find_all(graph, {&sum, 1}, Op::kStep), [&](Id id) { return graph.depends(id, expression::kOnReads); });
  if (!found || found->order != total_order(read.orders) || !slope || *slope == 0 || jumps_with_field) {
    return std::nullopt;
  }
  found->value = graph.scale(-1 / *slope, substitute(graph, sum, {{reads[0], graph.constant(0)}}));
  found->residual = residual;
  return found;
}

double largest(const std::vector<double>& values) {
  double most = 0;
  for (const double value : values) most = std::isfinite(value) ? std::max(most, std::abs(value)) : HUGE_VAL;
  return most;
}

/// What `condition` would make of the expression.
Id apply(Graph& graph, const Prescribed& condition, Id expression) {
  for (int k = 0; k < condition.order; ++k) expression = differentiate(graph, expression, condition.axis);
  return substitute(graph, expression,
                    {{graph.variable(condition.axis), graph.constant(condition.position)}});
}

/// A kink would stay in the output for all time, where no residual sees it. Powers of the time since the
/// start are no kinks: the network has them too.
bool is_smooth(Problem& problem, Id value) {
  const Graph& graph = problem.graph;
  const auto space = expression::kOnAxes & ~(problem.time_axis ? 1U << *problem.time_axis : 0U);
  return std::ranges::none_of(reachable(graph, {&value, 1}), [&](Id id) {
    const auto& node = graph[id];
    if (!graph.depends(id, expression::kOnAxes)) return false;
    if (node.op == Op::kAbs || node.op == Op::kStep || node.op == Op::kMin || node.op == Op::kMax ||
        node.op == Op::kAtan2) {
      return true;
    }
    const auto exponent = node.op == Op::kPower ? graph.constant_value(node.args[1]) : std::nullopt;
    const bool is_root = node.op == Op::kSqrt || node.op == Op::kLog ||
                         (node.op == Op::kPower && (!exponent || *exponent != std::round(*exponent)));
    if (!is_root || !graph.depends(node.args[0], space)) return false;
    const auto base = sample_values(problem, node.args[0], kSamplesForRoots);
    return std::ranges::min(base) < 1e-2 * largest(base);
  });
}

}  // namespace

std::vector<double> sample_values(const Problem& problem, Id expression, int count) {
  Graph graph;
  const auto roots = deserialize(graph, serialize(problem.graph, {&expression, 1}));
  expression::Program program(graph, current_point(graph, static_cast<int>(problem.axes.size())), roots);
  // Off the start, which is often a special value such as 0.
  std::vector<double> unknowns;
  unknowns.reserve(problem.unknowns.size());
  for (const auto& unknown : problem.unknowns) {
    const double step = std::min(unknown.start == 0 ? 1 : std::abs(unknown.start), unknown.max - unknown.min);
    unknowns.push_back(unknown.start +
                       ((unknown.start + (0.137 * step) < unknown.max ? 0.137 : -0.137) * step));
  }
  program.set_unknowns(unknowns);

  const Columns points = even_points(box_of(problem.axes), {0, count}, Random(0));
  std::vector<const double*> inputs;
  for (const auto& column : points) inputs.push_back(column.data());
  std::vector<double> values(count);
  double* output = values.data();
  program.run(inputs, {&output, 1}, count);
  return values;
}

std::vector<Prescribed> find_prescribed(Problem& problem) {
  std::vector<Prescribed> all;
  std::set<std::tuple<int, int, double, int>> places;
  for (int k = 0; k < std::ssize(problem.statements); ++k) {
    if (problem.statements[k].kind != problem::Statement::Kind::kCondition) continue;
    for (const auto& piece : problem.statements[k].pieces) {
      for (const Id residual : piece.residuals) {
        auto found = as_prescribed(problem, piece, residual);
        if (!found || !places.emplace(found->component, found->axis, found->position, found->order).second)
          continue;
        found->statement = k;
        all.push_back(*found);
      }
    }
  }
  return all;
}

std::vector<Corner> find_corners(Problem& problem, const std::vector<Prescribed>& prescribed) {
  const auto unit = [&](const Prescribed& given) {
    return std::pow(problem.axes[given.axis].length(), given.order);
  };
  std::vector<double> size(problem.fields.size());
  const auto size_of = [&](const Prescribed& given) -> double& {
    return size[&problem.field_of(given.component) - problem.fields.data()];
  };
  for (const auto& given : prescribed) {
    size_of(given) =
        std::max(size_of(given), unit(given) * largest(sample_values(problem, given.value, kSamples)));
  }

  std::vector<Corner> corners;
  for (const auto& first : prescribed) {
    for (const auto& second : prescribed) {
      if (first.component != second.component || first.axis >= second.axis) continue;
      Corner corner{first, second};
      try {
        Graph& graph = problem.graph;
        const Id difference =
            graph.subtract(apply(graph, second, first.value), apply(graph, first, second.value));
        corner.jump = largest(sample_values(problem, difference, kSamples));
        corner.relative = corner.jump == 0 ? 0 : corner.jump * unit(first) * unit(second) / size_of(first);
      } catch (const expression::GraphError&) {
        corner.jump = corner.relative = HUGE_VAL;  // data with no slope cannot agree
      }
      if (!(corner.relative < 1e-11)) corners.push_back(corner);
    }
  }
  return corners;
}

std::vector<Prescribed> buildable(Problem& problem, const std::vector<Prescribed>& prescribed,
                                  const std::vector<Corner>& corners) {
  // A slope needs the value at the same place, so that a polynomial of least degree can take both.
  std::vector<Prescribed> chosen;
  std::ranges::copy_if(prescribed, std::back_inserter(chosen), [&](const Prescribed& given) {
    const auto& axis = problem.axes[given.axis];
    return (given.position == axis.low || given.position == axis.high) && given.order <= 1 &&
           std::ranges::any_of(prescribed, [&](const Prescribed& other) {
             return other.component == given.component && other.axis == given.axis &&
                    other.position == given.position && other.order == 0;
           });
  });
  const auto is_chosen = [&](const Prescribed& given) {
    return std::ranges::find(chosen, given.residual, &Prescribed::residual) != chosen.end();
  };
  std::set<int> excluded;
  for (const auto& corner : corners) {
    if (is_chosen(corner.first) && is_chosen(corner.second)) excluded.insert(corner.first.component);
  }
  for (const auto& given : chosen) {
    if (!is_smooth(problem, given.value)) excluded.insert(given.component);
  }
  std::erase_if(chosen, [&](const Prescribed& given) { return excluded.contains(given.component); });
  return chosen;
}

}  // namespace nlpinn::residual
