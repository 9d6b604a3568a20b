#include "nlpinn/study/exact.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "nlpinn/expression/transform.hpp"
#include "nlpinn/input_error.hpp"
#include "nlpinn/random.hpp"
#include "nlpinn/study/fields.hpp"

namespace nlpinn::study {
namespace {

using expression::Graph;
using expression::GraphError;
using expression::Id;
using expression::Op;
using input::Columns;

constexpr int kCheckedPoints = 256;

Id exact_read(Graph& graph, const input::Case& of, const expression::Node& read) {
  const auto& solution = of.exact.components[read.index];
  if (!solution) {
    throw GraphError(fmt::format("[exact] does not give {}", of.problem.field_of(read.index).name));
  }
  expression::Replacements point;
  for (int axis = 0; axis < std::ssize(read.args); ++axis) point[graph.variable(axis)] = read.args[axis];
  return substitute(graph, differentiate(graph, *solution, read.orders), point);
}

// Puts the exact solution for each field and the truth for each unknown. Throws GraphError where one is
// missing.
std::vector<Id> with_exact(Graph& graph, const input::Case& of, std::span<const Id> roots) {
  const auto without_reads = rewrite(graph, roots, expression::kOnReads, [&](Id id) {
    return graph[id].op == Op::kRead ? exact_read(graph, of, graph[id]) : id;
  });
  return rewrite(graph, without_reads, expression::kOnUnknowns, [&](Id id) {
    if (graph[id].op != Op::kUnknown) return id;
    const auto& truth = of.exact.unknowns[graph[id].index];
    if (!truth) throw GraphError(fmt::format("{} has no truth", of.problem.unknowns[graph[id].index].name));
    return graph.constant(*truth);
  });
}

Columns evaluate_exact(Graph& graph, const input::Case& of, std::span<const Id> roots, const Columns& points,
                       int threads) {
  const std::vector<Id> formulas = with_exact(graph, of, roots);
  return residual::Probe(static_cast<int>(points.size()), graph, formulas, threads)(points);
}

Columns sample(const problem::Problem& problem, const std::vector<std::optional<double>>& fixed) {
  Columns points(problem.axes.size(), std::vector<double>(kCheckedPoints));
  for (std::size_t a = 0; a < points.size(); ++a) {
    const problem::Axis& axis = problem.axes[a];
    for (int k = 0; k < kCheckedPoints; ++k) {
      points[a][k] = fixed[a].value_or(axis.low + (axis.length() * Random(a).uniform(k)));
    }
  }
  return points;
}

// The distinct terms of sums and differences.
std::vector<Id> terms_of(const Graph& graph, std::span<const Id> roots) {
  const auto is_sum = [&](Id id) {
    return graph[id].op == Op::kAdd || graph[id].op == Op::kSubtract || graph[id].op == Op::kNegate;
  };
  std::vector<Id> terms = reachable(graph, roots, is_sum);
  std::erase_if(terms, is_sum);
  return terms;
}

// Over the points, of the Euclidean norm over the rows. NaN if any is.
double largest_norm(const Columns& rows) {
  double largest = 0;
  for (int k = 0; k < kCheckedPoints; ++k) {
    double norm = 0;
    for (const auto& row : rows) norm = std::hypot(norm, row[k]);
    if (std::isnan(norm)) return norm;
    largest = std::max(largest, norm);
  }
  return largest;
}

// Over the whole domain: the measure for a statement such as `u = 0`, whose only term is itself rounding
// error.
double size_of_fields(Graph& graph, const input::Case& of, std::span<const Id> residuals, int threads) {
  const std::vector<Id> reads = find_all(graph, residuals, Op::kRead);
  std::vector<Id> components = read_fields(graph, of.problem.axes, of.problem.fields);
  std::erase_if(components, [&](Id component) {
    return std::ranges::none_of(reads, [&](Id read) { return graph[read].index == graph[component].index; });
  });
  const std::vector<std::optional<double>> inside(of.problem.axes.size());
  return largest_norm(evaluate_exact(graph, of, components, sample(of.problem, inside), threads));
}

Agreement check_statement(const input::Case& of, const problem::Statement& statement, int threads) {
  Agreement agreement;
  agreement.statement = statement.name;
  Graph graph = of.exact.graph;
  double size = 0;
  try {
    for (const auto& piece : statement.pieces) {
      const Columns points = sample(of.problem, piece.fixed);
      const double largest = largest_norm(evaluate_exact(graph, of, piece.residuals, points, threads));
      if (!std::isfinite(largest)) throw GraphError("it is not finite there");
      agreement.largest = std::max(agreement.largest, largest);
      const std::vector<Id> terms = terms_of(graph, piece.residuals);
      size = std::max(size, largest_norm(evaluate_exact(graph, of, terms, points, threads)));
      if (statement.kind == problem::Statement::Kind::kCondition || terms.size() <= piece.residuals.size()) {
        size = std::max(size, size_of_fields(graph, of, piece.residuals, threads));
      }
    }
  } catch (const GraphError& error) {
    agreement.obstacle = error.what();
  }
  agreement.relative = agreement.largest == 0 ? 0 : agreement.largest / size;
  return agreement;
}

}  // namespace

bool has_exact(const input::Case& of, const problem::Field& field) {
  return of.exact.components[field.first_component].has_value();
}

residual::Probe probe_exact(const input::Case& of, std::span<const problem::Field> fields, int threads) {
  Graph graph = of.exact.graph;
  const std::vector<Id> formulas = with_exact(graph, of, read_fields(graph, of.problem.axes, fields));
  return {static_cast<int>(of.problem.axes.size()), graph, formulas, threads};
}

problem::Problem problem_of_run(const input::Case& of, std::uint64_t seed, int threads) {
  return input::draw_observations(of, seed, [&](std::span<const Id> quantities, const Columns& points) {
    try {
      Graph graph = of.exact.graph;
      return evaluate_exact(graph, of, quantities, points, threads);
    } catch (const GraphError& error) {
      throw InputError(fmt::format("synthetic observations cannot be drawn: {}", error.what()));
    }
  });
}

std::vector<Agreement> check_exact(const input::Case& of, int threads) {
  std::vector<Agreement> agreements;
  for (const auto& statement : of.problem.statements) {
    if (statement.kind == problem::Statement::Kind::kPenalty) continue;
    agreements.push_back(check_statement(of, statement, threads));
  }
  return agreements;
}

}  // namespace nlpinn::study
