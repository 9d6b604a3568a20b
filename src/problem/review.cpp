#include "problem/review.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "problem/probe.hpp"

namespace nlpinn::problem {
namespace {

using expression::find_all;
using expression::Op;
using Kind = Statement::Kind;

std::vector<Id> observed(const Problem& problem) {
  std::vector<Id> roots;
  for (const Observations& table : problem.observations) {
    for (const Column& column : table.columns) roots.push_back(column.quantity);
  }
  return roots;
}

std::set<std::string> fields_in(const Problem& problem, std::span<const Id> roots) {
  std::set<std::string> names;
  for (const Id read : find_all(problem.graph, roots, Op::kRead)) names.insert(field_of(problem, read).name);
  return names;
}

std::vector<Id> memories_in(const Problem& problem, std::span<const Id> roots) {
  std::vector<Id> found = find_all(problem.graph, roots, Op::kCaputo);
  std::erase_if(found, [&](Id id) { return !problem.graph.depends(id, expression::kOnReads); });
  return found;
}

const Text& text_of(const Source& source, std::size_t statement) {
  const std::size_t equations = source.equations.size();
  return (statement < equations ? source.equations[statement] : source.conditions[statement - equations])
      .value;
}

/// The time of a read, where it is one constant and matters to the field.
std::optional<double> fixed_time(const Problem& problem, Id read) {
  if (std::ranges::count(field_of(problem, read).axes, *problem.time_axis) == 0) return std::nullopt;
  return problem.graph.constant_value(problem.graph[read].args[*problem.time_axis]);
}

bool is_everywhere(const Problem& problem, const Statement& statement) {
  const auto is_elsewhere = [&](Id read) {
    return std::ranges::any_of(field_of(problem, read).axes, [&](int axis) {
      const expression::Node& coordinate = problem.graph[problem.graph[read].args[axis]];
      return coordinate.op != Op::kVariable || coordinate.index != axis;
    });
  };
  const Face& fixed = statement.pieces.front().fixed;
  return std::ranges::count(fixed, std::optional<double>{}) == std::ssize(fixed) &&
         std::ranges::none_of(find_all(problem.graph, statement.residuals(), Op::kRead), is_elsewhere);
}

}  // namespace

std::vector<MemoryOrder> memory_orders(const Problem& problem, Operators& operators) {
  std::vector<MemoryOrder> orders;
  std::set<std::pair<Id, bool>> seen;
  for (const Id caputo : memories_in(problem, problem.residuals({Kind::kEquation, Kind::kCondition}))) {
    const MemoryOrder order = operators.memory(caputo).order;
    if (seen.emplace(order.order, order.hadamard).second) orders.push_back(order);
  }
  return orders;
}

void require_fields_used(const Source& source, const Problem& problem) {
  const auto in_equations = fields_in(problem, problem.residuals({Kind::kEquation}));
  const auto in_conditions = fields_in(problem, problem.residuals({Kind::kCondition}));
  for (std::size_t k = 0; k < problem.fields.size(); ++k) {
    const Field& field = problem.fields[k];
    // An unknown initial state or boundary flux has fewer axes, and appears only in its condition.
    const bool is_data = field.axes.size() < problem.axes.size() && in_conditions.contains(field.name);
    if (in_equations.contains(field.name) || is_data) continue;
    refuse(source.fields[k].name, fmt::format("no equation uses the field '{}'", field.name),
           "add its equation, move it to [define] if it is a formula, or remove it");
  }
}

void require_unknowns_used(const Source& source, const Problem& problem) {
  std::vector<Id> roots = problem.residuals({Kind::kEquation, Kind::kCondition});
  std::ranges::copy(observed(problem), std::back_inserter(roots));
  std::vector<bool> used(problem.unknowns.size());
  for (const Id unknown : find_all(problem.graph, roots, Op::kUnknown))
    used[problem.graph[unknown].index] = true;
  for (std::size_t k = 0; k < used.size(); ++k) {
    if (used[k]) continue;
    refuse(source.unknowns[k].name, fmt::format("nothing uses the unknown '{}'", problem.unknowns[k].name),
           "use it in an equation, a condition or an observed definition, or remove it");
  }
}

void require_initial_velocities(const Source& source, const Problem& problem, Operators& operators) {
  if (!problem.time_axis) return;
  const int time = *problem.time_axis;
  std::vector<Id> velocities =
      find_all(problem.graph, problem.residuals({Kind::kEquation, Kind::kCondition}), Op::kRead);
  std::erase_if(velocities, [&](Id read) { return fixed_time(problem, read) != problem.axes[time].low; });
  std::ranges::copy(find_all(problem.graph, observed(problem), Op::kRead), std::back_inserter(velocities));
  std::erase_if(velocities, [&](Id read) { return problem.graph[read].orders[time] == 0; });
  const auto given = fields_in(problem, velocities);

  for (std::size_t k = 0; k < problem.statements.size(); ++k) {
    for (const Id caputo : memories_in(problem, problem.statements[k].residuals())) {
      if (!operators.memory(caputo).above_one) continue;
      const auto fields = fields_in(problem, std::span(&caputo, 1));
      if (std::ranges::any_of(fields, [&](const std::string& field) { return given.contains(field); }))
        continue;
      refuse(text_of(source, k), "an order above 1 needs an initial velocity",
             fmt::format("add a condition such as '{}_t = 0 at t = {}'", *fields.begin(),
                         problem.axes[time].low));
    }
  }
}

std::vector<std::string> find_warnings(const Source& source, const Problem& problem) {
  std::vector<std::string> warnings;
  std::optional<std::size_t> later_data;
  bool initial_data = false;
  for (std::size_t k = 0; k < problem.statements.size(); ++k) {
    const Statement& statement = problem.statements[k];
    if (statement.kind != Kind::kCondition) continue;
    if (is_everywhere(problem, statement)) {
      warnings.push_back(
          describe(text_of(source, k), {}, "this condition holds in the whole domain",
                   "add its place, such as 'at t = 0' or 'on boundary', or move it to [equations]"));
    }
    if (problem.memory_orders.empty()) continue;
    for (const Id read : find_all(problem.graph, statement.residuals(), Op::kRead)) {
      const auto time = fixed_time(problem, read);
      if (time == problem.axes[*problem.time_axis].low) {
        initial_data = true;
      } else if (time) {
        later_data = k;
      }
    }
  }
  if (later_data && !initial_data) {
    warnings.push_back(describe(
        text_of(source, *later_data), {},
        "a fractional derivative remembers from the start of time, but no condition holds there",
        "if memory runs back from this data, let t be the time to expiry and give the data at its start"));
  }
  return warnings;
}

}  // namespace nlpinn::problem
