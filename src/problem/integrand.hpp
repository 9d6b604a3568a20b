#pragma once

// What the form of an expression tells about its smoothness in the variable of an integral.

#include <unordered_set>
#include <vector>

#include "nlpinn/problem/discretize.hpp"

namespace nlpinn::problem {

/// An expression near a point, as a power of the distance times a factor.
struct LocalForm {
  double exponent = 0;
  bool regular = true;  ///< the factor is smooth

  [[nodiscard]] bool is_smooth() const;
};

/// An integrand near one end of an interval.
struct EndForm : LocalForm {
  std::vector<expression::Id> linear_zeros;  ///< linear parts that vanish there by cancellation
  bool cancels = false;                      ///< some other part does, so it is inaccurate very close by
  bool indeterminate = false;                ///< a factor vanishes just as fast as another blows up
  bool false_zero =
      false;  ///< substitution takes a product for 0, though one factor blows up as fast or faster
};

/// A linear part of an integrand, and where it vanishes.
struct LinearZero {
  expression::Id part = 0;
  expression::Id root = 0;
};

/// An expression without integrals, as a function of one variable.
class Integrand {
 public:
  Integrand(expression::Graph& graph, expression::Id body, int variable,
            const Discretization& discretization);

  /// Near the value `end` of the variable, at which the nodes `zeros` are known to vanish.
  [[nodiscard]] EndForm near(expression::Id end, std::span<const expression::Id> zeros = {}) const;

  /// Where abs, step, min or max may switch inside (0, 1), at a place that depends on no field or unknown.
  [[nodiscard]] std::vector<LinearZero> kinks() const;

 private:
  [[nodiscard]] bool varies(expression::Id id) const;
  [[nodiscard]] bool is_linear(const expression::Node& node) const;
  [[nodiscard]] bool reads_singular_start(const expression::Node& node, expression::Id end) const;

  expression::Graph& graph_;
  expression::Id body_;
  int variable_;
  Discretization discretization_;
  std::vector<expression::Id> varying_;  ///< in increasing order
  std::unordered_set<expression::Id> linear_;
};

}  // namespace nlpinn::problem
