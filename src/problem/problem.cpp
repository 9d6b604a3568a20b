#include "nlpinn/problem/problem.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

namespace nlpinn::problem {

std::vector<Id> Statement::residuals() const {
  std::vector<Id> all;
  for (const Piece& piece : pieces) std::ranges::copy(piece.residuals, std::back_inserter(all));
  return all;
}

double Column::measured_rows() const {
  return static_cast<double>(std::ranges::count_if(values, [](double value) { return !std::isnan(value); }));
}

double Column::total_precision() const {
  if (sigma.empty()) return measured_rows();
  double total = 0;
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (!std::isnan(values[row])) total += 1 / (sigma[row] * sigma[row]);
  }
  return total;
}

const Field& Problem::field_of(int component) const {
  return *std::prev(std::ranges::upper_bound(fields, component, {}, &Field::first_component));
}

std::vector<Id> Problem::residuals(std::initializer_list<Statement::Kind> kinds) const {
  std::vector<Id> all;
  for (const Statement& statement : statements) {
    if (std::ranges::count(kinds, statement.kind) == 0) continue;
    std::ranges::copy(statement.residuals(), std::back_inserter(all));
  }
  return all;
}

std::vector<Id> current_point(expression::Graph& graph, std::span<const Axis> axes, const Field& field) {
  std::vector<Id> point;
  point.reserve(axes.size());
  for (const Axis& axis : axes) point.push_back(graph.constant(axis.middle()));
  for (const int axis : field.axes) point[axis] = graph.variable(axis);
  return point;
}

}  // namespace nlpinn::problem
