#pragma once

// Checks of expressions by their values at the corners of the domain and at seeded points inside it.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "nlpinn/problem/language.hpp"

namespace nlpinn::problem {

/// What has no value before the fields are known and the integrals are summed.
inline constexpr expression::Dependencies kOnSolution = expression::kOnReads | expression::kOnMemory;

struct Range {
  double low = 0;
  double high = 0;
};

/// Over the closed domain and the bounds of the unknowns. Both ends are NaN if a value is.
Range range_of(const Problem& problem, Id quantity);

/// Whether an expression of the axes alone is zero, apart from rounding.
bool vanishes(const Problem& problem, Id quantity);

/// The value itself, or the end of the axis that it equals apart from rounding. Empty outside the axis.
std::optional<double> snap_into(const Axis& axis, double value);

struct Fault {
  std::vector<Id> suspects;  ///< the nodes that lead to it, outermost first
  std::string message;
  std::string fix;
};

/// Looks, on a face, for a part without fields that is not finite, and for a read outside the domain.
std::optional<Fault> find_fault(const Problem& problem, std::span<const Id> roots, const Face& face);

const Field& field_of(const Problem& problem, Id read);

}  // namespace nlpinn::problem
