#include "problem/statements.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "problem/mistake.hpp"
#include "problem/probe.hpp"

namespace nlpinn::problem {

using expression::Op;
using expression::Syntax;

Face Statements::fixed_axes(const Text& text, const expression::ClauseSyntax& clause) {
  Face face(problem_.axes.size());
  for (const auto& fixed : clause.at) {
    const int index = located(text, fixed.axis.span, [&] { return symbols_.axis(fixed.axis.name); });
    const Axis& axis = problem_.axes[index];
    if (face[index]) {
      refuse(text, fixed.axis.span, fmt::format("'{}' is fixed twice", axis.name),
             fmt::format("write 'on boundary({})' for both ends, or two statements", axis.name));
    }
    const double value = lowering_.number(text, fixed.value);
    face[index] = snap_into(axis, value);
    if (!face[index]) {
      refuse(text, fixed.value.span,
             fmt::format("{} = {} lies outside the domain, [{}, {}]", axis.name, value, axis.low, axis.high),
             "write an end of the axis as it is in [domain]");
    }
  }
  return face;
}

std::vector<int> Statements::boundary_axes(const Text& text, const Syntax& boundary) const {
  std::vector<int> axes;
  for (const Syntax& operand : boundary.operands) {
    if (operand.kind != Syntax::Kind::kName)
      refuse(text, operand.span, "an axis is needed here", "write on boundary(x, y)");
    const int axis = located(text, operand.span, [&] { return symbols_.axis(operand.name); });
    if (std::ranges::find(axes, axis) == axes.end()) axes.push_back(axis);
  }
  for (int axis = 0; boundary.operands.empty() && axis < std::ssize(problem_.axes); ++axis) {
    if (axis != problem_.time_axis) axes.push_back(axis);
  }
  if (axes.empty())
    refuse(text, boundary.span, "there is no axis but t, so there is no boundary", "write 'at t = 0'");
  return axes;
}

/// Where exactly one axis of space is fixed at an end.
std::optional<Normal> Statements::normal_of(const Face& face) const {
  std::vector<Normal> normals;
  for (int axis = 0; axis < std::ssize(face); ++axis) {
    if (axis == problem_.time_axis) continue;
    if (face[axis] == problem_.axes[axis].low) normals.push_back({axis, -1});
    if (face[axis] == problem_.axes[axis].high) normals.push_back({axis, 1});
  }
  return normals.size() == 1 ? std::optional(normals.front()) : std::nullopt;
}

std::vector<Statements::Place> Statements::places(const Text& text, const expression::ClauseSyntax& clause) {
  const Face fixed = fixed_axes(text, clause);
  if (!clause.boundary) return {{fixed, normal_of(fixed)}};
  std::vector<Place> result;
  for (const int index : boundary_axes(text, *clause.boundary)) {
    const Axis& axis = problem_.axes[index];
    if (fixed[index]) {
      refuse(text, clause.boundary->span,
             fmt::format("'{}' is fixed by both 'at' and 'on boundary'", axis.name),
             "keep one, or name the other axes, as in on boundary(y)");
    }
    for (const double sign : {-1, 1}) {
      result.push_back({fixed, Normal{index, sign}, clause.boundary->operands.empty()});
      result.back().fixed[index] = sign < 0 ? axis.low : axis.high;
    }
  }
  return result;
}

/// Of the reads of the fields that depend on the axis.
std::vector<Id> Statements::coordinates(Value value, int axis) const {
  std::vector<Id> result;
  for (const Id read : expression::find_all(graph_, parts(value), Op::kRead)) {
    const std::vector<int>& axes = field_of(problem_, read).axes;
    if (std::ranges::find(axes, axis) != axes.end()) result.push_back(graph_[read].args[axis]);
  }
  return result;
}

/// The constant at which every field is read along an axis, unless the axis moves another coordinate.
std::optional<double> Statements::implied_value(Value value, int axis) const {
  const std::vector<Id> along = coordinates(value, axis);
  if (along.empty() || std::ranges::count(along, along.front()) != std::ssize(along)) return std::nullopt;
  for (const Id read : expression::find_all(graph_, parts(value), Op::kRead)) {
    if (graph_.depends(read, 1U << axis)) return std::nullopt;
  }
  return graph_.constant_value(along.front());
}

/// Whether a residual is zero whatever the solution. One that is a nonzero given is refused.
bool Statements::is_trivial(const Text& text, Id residual, bool imaginary) const {
  if (graph_.depends(residual, expression::kOnReads | expression::kOnUnknowns)) return false;
  if (!graph_.depends(residual, expression::kOnMemory) && vanishes(problem_, residual)) return true;
  refuse(text,
         fmt::format("this cannot hold: its {} part has no field or unknown, and is not zero",
                     imaginary ? "imaginary" : "real"),
         imaginary ? "declare the field as complex, or take re() of the data"
                   : "check the names and the factors of i");
}

std::optional<Piece> Statements::piece(const Text& text, Value typed, Face fixed) {
  Operators& operators = lowering_.operators();
  Value value = operators.at(typed, fixed);
  Face implied(fixed.size());
  for (int axis = 0; axis < std::ssize(fixed); ++axis) {
    if (!fixed[axis]) fixed[axis] = implied[axis] = implied_value(value, axis);
  }
  value = operators.at(value, implied);
  lowering_.require_sound(text, typed, value, fixed);

  Piece result{.fixed = std::move(fixed), .residuals = {}};
  if (!is_trivial(text, value.real, false)) result.residuals.push_back(value.real);
  if (!is_trivial(text, value.imaginary, true)) result.residuals.push_back(value.imaginary);
  if (result.residuals.empty()) return std::nullopt;

  // An axis that no longer appears needs no points along it, as in u(0, t) = u(1, t).
  for (int axis = 0; axis < std::ssize(result.fixed); ++axis) {
    const auto uses_axis = [&](Id residual) { return graph_.depends(residual, 1U << axis); };
    if (result.fixed[axis] || std::ranges::any_of(result.residuals, uses_axis)) continue;
    std::vector<double> constants;
    for (const Id coordinate : coordinates(value, axis)) {
      if (const auto constant = graph_.constant_value(coordinate)) constants.push_back(*constant);
    }
    result.fixed[axis] = constants.empty() ? problem_.axes[axis].middle() : std::ranges::min(constants);
  }
  return result;
}

void Statements::require_trainable(const Text& text, Value value) const {
  constexpr expression::Dependencies kFree = expression::kOnReads | expression::kOnUnknowns;
  for (const Id id : expression::find_all(graph_, parts(value), Op::kMittagLeffler)) {
    if (!graph_.depends(graph_[id].args[0], kFree) && !graph_.depends(graph_[id].args[1], kFree)) continue;
    lowering_.refuse_at(
        text, std::span(&id, 1),
        "outside [exact], a and b of mittag_leffler(a, b, z) cannot depend on unknowns or fields",
        "give them as numbers, or state the equation that it solves with caputo(e, a)");
  }
}

Statement Statements::lower(const Entry& entry, Statement::Kind kind) {
  const Text& text = entry.value;
  const expression::StatementSyntax syntax = parse(text, expression::parse_statement);
  Statement statement{.name = entry.name.text, .kind = kind, .text = text.text, .pieces = {}};
  for (const Place& place : places(text, syntax.clause)) {
    const Value left = lowering_.lower(text, syntax.left, place.normal);
    const Value right = lowering_.lower(text, syntax.right, place.normal);
    located(text, {}, [&] {
      const Value typed = ComplexAlgebra(graph_).subtract(left, right);
      lowering_.operators().charge(typed);
      // The boundary of g(x) in a domain of x and y is the ends of x alone.
      if (place.unnamed && coordinates(typed, place.normal->axis).empty()) return;
      require_trainable(text, typed);
      if (auto lowered = piece(text, typed, place.fixed)) statement.pieces.push_back(std::move(*lowered));
    });
  }
  if (statement.pieces.empty()) {
    refuse(text, "this says nothing about the fields or the unknowns",
           "check that its terms do not cancel, and that its fields depend on the axes where it holds");
  }
  return statement;
}

Statement Statements::smoothness(const Field& field, double weight) {
  Piece piece;
  for (const Axis& axis : problem_.axes) piece.fixed.emplace_back(axis.middle());
  for (const int axis : field.axes) piece.fixed[axis].reset();
  const std::vector<Id> point = current_point(graph_, problem_.axes, field);
  for (const int first : field.axes) {
    for (const int second : field.axes) {
      if (second < first) continue;
      MultiIndex orders{};
      ++orders[first];
      ++orders[second];
      // A mixed derivative stands twice in the Hessian.
      const double factor = std::sqrt(first == second ? weight : 2 * weight) * problem_.axes[first].length() *
                            problem_.axes[second].length();
      for (int part = 0; part < field.components(); ++part) {
        piece.residuals.push_back(
            graph_.scale(factor, graph_.read(field.first_component + part, orders, point)));
      }
    }
  }
  return {.name = "smoothness_" + field.name,
          .kind = Statement::Kind::kPenalty,
          .text = fmt::format("the second derivatives of {} are small, with weight {}", field.name, weight),
          .pieces = {std::move(piece)}};
}

}  // namespace nlpinn::problem
