#pragma once

// A checked problem, as plain values. Everything is real: a complex field is two components, and a complex
// statement two residuals. The memory operators are still kIntegral and kCaputo nodes.

#include <initializer_list>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "nlpinn/expression/graph.hpp"

namespace nlpinn::problem {

using expression::Id;

struct Axis {
  std::string name;
  double low = 0;
  double high = 1;

  [[nodiscard]] double length() const { return high - low; }
  [[nodiscard]] double middle() const { return (low + high) / 2; }
};

/// A read of a field has one argument for each axis of the domain: along those that the field does not depend
/// on, it is the constant middle() of the axis.
struct Field {
  std::string name;
  std::vector<int> axes;  ///< in argument order
  bool complex = false;
  int first_component = 0;  ///< the imaginary part is the next

  [[nodiscard]] int components() const { return complex ? 2 : 1; }
};

struct Unknown {
  std::string name;
  double start = 0;
  double min = -std::numeric_limits<double>::infinity();
  double max = std::numeric_limits<double>::infinity();
};

/// The part of a statement that holds on one face, or on the whole domain.
struct Piece {
  std::vector<std::optional<double>> fixed;  ///< by axis; already substituted in the residuals
  std::vector<Id> residuals;                 ///< left - right: the real part, then any imaginary part
};

struct Statement {
  enum class Kind : std::uint8_t {
    kEquation,
    kCondition,
    kPenalty  ///< a smoothness penalty: small, but not expected to vanish
  };

  std::string name;  ///< unique among statements and observations
  Kind kind = Kind::kEquation;
  std::string text;
  std::vector<Piece> pieces;

  [[nodiscard]] std::vector<Id> residuals() const;
};

/// One measured quantity of a table.
struct Column {
  std::string name;
  Id quantity = 0;             ///< a component at the current point, or a real part of a definition
  std::vector<double> values;  ///< NaN where it was not measured
  std::vector<double> sigma;   ///< the standard deviation of each value; empty where it is not given

  [[nodiscard]] double measured_rows() const;
  /// The sum of 1 / sigma^2 over the measured rows; without sigmas, their number.
  [[nodiscard]] double total_precision() const;
};

struct Observations {
  std::string name;
  std::vector<std::vector<double>> points;  ///< [axis][row], inside the domain
  std::vector<Column> columns;
};

/// A Caputo or Caputo-Hadamard derivative of something that holds a field, as typed: it tells how the
/// solution is likely to start.
struct MemoryOrder {
  Id order = 0;  ///< in (0, 2); may depend on axes, unknowns and bound variables
  bool hadamard = false;
};

struct Problem {
  expression::Graph graph;
  std::vector<Axis> axes;
  std::optional<int> time_axis;
  std::vector<Field> fields;
  std::vector<Unknown> unknowns;
  std::vector<Statement> statements;
  std::vector<Observations> observations;
  std::vector<MemoryOrder> memory_orders;

  [[nodiscard]] int components() const {
    return fields.empty() ? 0 : fields.back().first_component + fields.back().components();
  }
  [[nodiscard]] const Field& field_of(int component) const;
  /// Those of every piece of the statements of these kinds, in order.
  [[nodiscard]] std::vector<Id> residuals(std::initializer_list<Statement::Kind> kinds) const;
};

/// The arguments of a read of the field at the current point.
std::vector<Id> current_point(expression::Graph& graph, std::span<const Axis> axes, const Field& field);

}  // namespace nlpinn::problem
