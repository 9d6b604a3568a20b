#include "nlpinn/residual/terms.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "nlpinn/expression/transform.hpp"

namespace nlpinn::residual {
namespace {

using expression::Graph;
using expression::Id;
using expression::Op;
using problem::Problem;
using Kind = problem::Statement::Kind;

/// The axes along which a read's point runs backwards. Since it stays in the domain, that is a mirror image.
unsigned mirrored_axes(Graph& graph, Id read) {
  unsigned mask = 0;
  for (unsigned axis = 0; axis < graph[read].args.size(); ++axis) {
    const Id argument = graph[read].args[axis];
    if (graph.dependencies(argument) != 1U << axis) continue;
    const auto slopes = partial_derivatives(
        graph, substitute(graph, argument, {{graph.variable(static_cast<int>(axis)), graph.input(0)}}));
    if (slopes.size() == 1 && graph.constant_value(slopes[0].second) == -1.0) mask |= 1U << axis;
  }
  return mask;
}

class Builder {
 public:
  Builder(const Problem& problem, const Ansatz& ansatz, const TermOptions& options)
      : problem_(problem), ansatz_(ansatz), options_(options), graph_(result_.graph) {
    graph_ = problem.graph;
  }

  Terms build() && {
    for (const auto& statement : problem_.statements) add_statement(statement);
    for (int table = 0; table < std::ssize(problem_.observations); ++table) add_observations(table);
    add_symmetry();
    if (options_.pool_conditions) pool_conditions();
    for (auto& term : result_.terms) finish(term);
    return std::move(result_);
  }

 private:
  int add_group(Group group) {
    result_.groups.push_back(std::move(group));
    return static_cast<int>(result_.groups.size()) - 1;
  }

  Term& term_on(const std::vector<std::optional<double>>& fixed, bool interior) {
    const auto [entry, fresh] = places_.try_emplace({fixed, interior}, result_.terms.size());
    if (fresh) {
      result_.terms.emplace_back().box = box_of(problem_.axes, fixed);
      result_.terms.back().interior = interior;
    }
    return result_.terms[entry->second];
  }

  /// The read of mirror `k`'s own output that equals this read of its component.
  Id through_mirror(Id read, std::size_t k) {
    const auto& node = graph_[read];
    std::vector<Id> point(node.args.begin(), node.args.end());
    double sign = 1;
    for (unsigned axis = 0; axis < point.size(); ++axis) {
      if ((ansatz_.mirrors[k].axes >> axis & 1U) == 0) continue;
      point[axis] = graph_.subtract(graph_.constant(2 * problem_.axes[axis].middle()), point[axis]);
      sign *= node.orders[axis] % 2 == 0 ? 1 : -1;
    }
    return graph_.scale(sign, graph_.read(problem_.components() + static_cast<int>(k), node.orders, point));
  }

  Id with_local_reads(Id residual) {
    expression::Replacements local;
    for (const Id read : find_all(graph_, {&residual, 1}, Op::kRead)) {
      const auto mirror =
          std::ranges::find(ansatz_.mirrors, Mirror{graph_[read].index, mirrored_axes(graph_, read)});
      if (mirror != ansatz_.mirrors.end())
        local[read] = through_mirror(read, mirror - ansatz_.mirrors.begin());
    }
    return substitute(graph_, residual, local);
  }

  /// Each datum of a component also labels its mirrors.
  void add_datum(Term& term, Id residual, Term::Row row) {
    const auto add = [&](Id id) {
      term.residuals.push_back(id);
      term.rows.push_back(row);
    };
    if (std::ranges::find(ansatz_.built_in, residual, &Prescribed::residual) == ansatz_.built_in.end())
      add(residual);
    const auto reads = find_all(graph_, {&residual, 1}, Op::kRead);
    std::map<unsigned, expression::Replacements> labels;
    for (std::size_t k = 0; k < ansatz_.mirrors.size(); ++k) {
      for (const Id read : reads) {
        if (graph_[read].index != ansatz_.mirrors[k].component) continue;
        labels[ansatz_.mirrors[k].axes][read] = through_mirror(read, k);
      }
    }
    for (const auto& [axes, mirrored] : labels) add(substitute(graph_, residual, mirrored));
  }

  void add_statement(const problem::Statement& statement) {
    const auto kind = statement.kind == Kind::kEquation    ? Group::Kind::kEquation
                      : statement.kind == Kind::kCondition ? Group::Kind::kCondition
                                                           : Group::Kind::kPenalty;
    const Term::Row row{add_group({kind, statement.name, statement.name}),
                        1.0 / static_cast<double>(statement.pieces.size())};
    for (const auto& piece : statement.pieces) {
      Term& term = term_on(piece.fixed, statement.kind == Kind::kEquation);
      for (const Id residual : piece.residuals) {
        if (statement.kind == Kind::kCondition) {
          add_datum(term, residual, row);
        } else {
          term.residuals.push_back(ansatz_.mirrors.empty() ? residual : with_local_reads(residual));
          term.rows.push_back(row);
        }
      }
    }
  }

  void add_observations(int table) {
    const auto& observations = problem_.observations[table];
    Term& term = result_.terms.emplace_back();
    term.table = table;
    for (int k = 0; k < std::ssize(observations.columns); ++k) {
      const auto& column = observations.columns[k];
      const int group = add_group(
          {Group::Kind::kObservation, observations.name + "." + column.name, observations.name, table, k});
      const Id misfit = graph_.subtract(column.quantity, graph_.input(2 * k));
      add_datum(term, graph_.multiply(graph_.input((2 * k) + 1), misfit), {group, 1});
    }
  }

  void add_symmetry() {
    if (ansatz_.mirrors.empty()) return;
    const int group = add_group({Group::Kind::kSymmetry, "symmetry", "symmetry"});
    Term& term = term_on(std::vector<std::optional<double>>(problem_.axes.size()), true);
    for (std::size_t k = 0; k < ansatz_.mirrors.size(); ++k) {
      const Id read = graph_.read(ansatz_.mirrors[k].component, {},
                                  current_point(graph_, static_cast<int>(problem_.axes.size())));
      term.residuals.push_back(graph_.subtract(read, through_mirror(read, k)));
      term.rows.push_back({group, 1});
    }
  }

  void pool_conditions() {
    const auto is_condition = [&](Term::Row row) {
      return result_.groups[row.group].kind == Group::Kind::kCondition;
    };
    const auto faces = std::ranges::count_if(
        result_.terms, [&](const Term& term) { return std::ranges::any_of(term.rows, is_condition); });
    for (auto& term : result_.terms) {
      for (auto& row : term.rows)
        row.share = is_condition(row) ? 1.0 / static_cast<double>(faces) : row.share;
    }
  }

  /// Next to a jump derivatives grow like 1/d^2, so the factor is d^2 / (d^2 + radius^2).
  Id fade(const Term& term) {
    constexpr double kRadius = 0.05;
    std::set<std::tuple<int, double, int, double>> corners;
    for (const auto& [first, second, jump, relative] : options_.jumps) {
      corners.emplace(first.axis, first.position, second.axis, second.position);
    }
    const auto square = [&](int axis, double position) {
      const Id x = term.box[axis].low == term.box[axis].high ? graph_.constant(term.box[axis].low)
                                                             : graph_.variable(axis);
      const Id d =
          graph_.scale(1 / problem_.axes[axis].length(), graph_.subtract(x, graph_.constant(position)));
      return graph_.multiply(d, d);
    };
    Id factor = graph_.constant(1);
    for (const auto& [axis, position, other_axis, other_position] : corners) {
      const Id d2 = graph_.add(square(axis, position), square(other_axis, other_position));
      factor = graph_.multiply(factor, graph_.divide(d2, graph_.add(d2, graph_.constant(kRadius * kRadius))));
    }
    return factor;
  }

  [[nodiscard]] bool has_memory(const Term& term) const {
    return std::ranges::any_of(find_all(graph_, term.residuals, Op::kCaputo),
                               [&](Id id) { return graph_.depends(id, expression::kOnReads); });
  }

  [[nodiscard]] bool runs_in_time(const Term& term) const {
    return term.box[*problem_.time_axis].low != term.box[*problem_.time_axis].high;
  }

  /// Makes the stencil a whole line of the time grid, with the residuals at each node after the first.
  void make_time_line(Term& term) {
    const int t = *problem_.time_axis;
    const auto& axis = problem_.axes[t];
    const int steps = options_.discretization.steps;
    const auto node = [&](double n) { return graph_.constant(axis.low + (axis.length() * n / steps)); };
    // A node reached from different later ones must be one location, whatever the rounding.
    const auto snap = [&](Id id) {
      auto read = graph_[id];
      const auto time = read.op == Op::kRead ? graph_.constant_value(read.args[t]) : std::nullopt;
      const double n = (time.value_or(NAN) - axis.low) / axis.length() * steps;
      if (!(std::abs(n - std::round(n)) < 1e-8)) return id;
      read.args[t] = node(std::round(n));
      return graph_.make(read);
    };

    Term line{.box = term.box,
              .interior = true,
              .points_in_stencil = steps + 1,
              .table = {},
              .residuals = {},
              .rows = {}};
    line.box[t].high = line.box[t].low;
    for (int n = 1; n <= steps; ++n) {
      auto scheme = options_.discretization;
      scheme.steps = n;
      const auto sums = problem::discretize(
          graph_, substitute(graph_, term.residuals, {{graph_.variable(t), node(n)}}), scheme);
      line.residuals.insert(line.residuals.end(), sums.begin(), sums.end());
      for (const auto& row : term.rows) line.rows.push_back({row.group, row.share / steps});
    }
    line.residuals = rewrite(graph_, line.residuals, expression::kOnReads, snap);
    term = std::move(line);
  }

  void finish(Term& term) {
    if (!term.table) {
      const Id factor = fade(term);
      for (Id& residual : term.residuals) residual = graph_.multiply(factor, residual);
    }
    const bool on_grid = options_.discretization.scheme != problem::TimeScheme::kQuadrature;
    if (on_grid && term.interior && has_memory(term) && runs_in_time(term)) {
      make_time_line(term);
      return;
    }
    auto rule = options_.discretization;
    rule.scheme = problem::TimeScheme::kQuadrature;
    term.residuals = problem::discretize(graph_, term.residuals, rule);
  }

  const Problem& problem_;
  const Ansatz& ansatz_;
  const TermOptions& options_;
  Terms result_;
  Graph& graph_;
  std::map<std::pair<std::vector<std::optional<double>>, bool>, std::size_t> places_;
};

}  // namespace

Terms make_terms(const Problem& problem, const Ansatz& ansatz, const TermOptions& options) {
  Terms terms = Builder(problem, ansatz, options).build();
  std::erase_if(terms.terms, [](const Term& term) { return term.residuals.empty(); });
  return terms;
}

std::vector<Mirror> find_mirrors(const Problem& problem) {
  Graph graph = problem.graph;
  std::set<Mirror> mirrors;
  for (const Id read : find_all(graph, problem.residuals({Kind::kEquation}), Op::kRead)) {
    if (const unsigned axes = mirrored_axes(graph, read); axes != 0)
      mirrors.insert({graph[read].index, axes});
  }
  return {mirrors.begin(), mirrors.end()};
}

}  // namespace nlpinn::residual
