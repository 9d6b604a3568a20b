#pragma once

// Real-valued expressions as a graph in which equal subexpressions are one node. Nodes are immutable, and
// each is made after its arguments, so increasing id is a topological order.

#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <stdexcept>
#include <unordered_map>
#include <vector>

#include "nlpinn/multi_index.hpp"

namespace nlpinn::expression {

using Id = std::int32_t;

/// Result files store these numbers: append, never reorder.
enum class Op : std::uint8_t {
  kConstant,  ///< `value`
  kVariable,  ///< axis `index`; from kMaxAxes on, the variable of an integral
  kUnknown,   ///< unknown `index`
  kInput,     ///< a value that the caller of a Program supplies, numbered `index`
  kRead,      ///< derivative `orders` of real component `index`, at the point `args` (one for each axis)
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kNegate,
  kPower,
  kSin,
  kCos,
  kTan,
  kExp,
  kLog,
  kSqrt,
  kSinh,
  kCosh,
  kTanh,
  kSech,
  kAbs,
  kStep,  ///< 0, 1/2, 1 for a negative, zero, positive argument
  kMin,
  kMax,
  kAtan2,
  kErf,
  kErfc,
  kGamma,
  kPolygamma,      ///< of order `index`
  kMittagLeffler,  ///< derivative `index` in z of E(a, b, z)
  kChebyshev,      ///< the Chebyshev series with coefficients args[1..], at args[0] in [-1, 1]
  kIntegral,       ///< of args[0] over variable `index` from 0 to 1
  kCaputo,  ///< of args[0] in variable `index`, from 0, at 1, with order args[1] in (0, 1]; differentiated
            ///< orders[0] times with respect to that order
};

constexpr bool is_memory(Op op) { return op == Op::kIntegral || op == Op::kCaputo; }

struct Node {
  Op op = Op::kConstant;
  MultiIndex orders{};
  std::int32_t index = 0;
  double value = 0;
  boost::container::small_vector<Id, 2> args;

  bool operator==(const Node& other) const;
};

/// What a node's value depends on, as bits. Axis k is bit k.
using Dependencies = std::uint16_t;
inline constexpr Dependencies kOnAxes = (1U << kMaxAxes) - 1;
inline constexpr Dependencies kOnBoundVariables = 1U << 8U;  ///< conservative: stays set above the integral
inline constexpr Dependencies kOnUnknowns = 1U << 9U;
inline constexpr Dependencies kOnInputs = 1U << 10U;
inline constexpr Dependencies kOnReads = 1U << 11U;
inline constexpr Dependencies kOnMemory = 1U << 12U;  ///< holds a kIntegral or kCaputo

/// An expression has no derivative here, or the graph would pass its limit. Callers add the place.
class GraphError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline constexpr std::size_t kMaxNodes = 4'000'000;

class Graph {
 public:
  /// Folds constants and trivial identities (x + 0, 0 * x, x - x, small whole powers, ...), then shares the
  /// node with any equal one. No fold changes a finite value beyond rounding, but 0 * x, 0 / x and 0^x are 0,
  /// and x / x is 1, even where x turns out to be singular. Throws GraphError past kMaxNodes.
  Id make(Node node);

  Id constant(double value);
  Id variable(int index) { return leaf(Op::kVariable, index); }
  Id unknown(int index) { return leaf(Op::kUnknown, index); }
  Id input(int index) { return leaf(Op::kInput, index); }
  Id read(int component, const MultiIndex& orders, std::span<const Id> point);
  Id apply(Op op, Id a);
  Id apply(Op op, Id a, Id b);
  Id add(Id a, Id b) { return apply(Op::kAdd, a, b); }
  Id subtract(Id a, Id b) { return apply(Op::kSubtract, a, b); }
  Id multiply(Id a, Id b) { return apply(Op::kMultiply, a, b); }
  Id divide(Id a, Id b) { return apply(Op::kDivide, a, b); }
  Id negate(Id a) { return apply(Op::kNegate, a); }
  Id power(Id a, Id b) { return apply(Op::kPower, a, b); }
  Id scale(double factor, Id a) { return multiply(constant(factor), a); }

  /// The index of a variable that nothing uses yet, for a kIntegral or kCaputo.
  int new_bound_variable() { return next_bound_variable_++; }

  /// The reference stays valid while nodes are added.
  [[nodiscard]] const Node& operator[](Id id) const { return nodes_[id]; }
  [[nodiscard]] std::size_t size() const { return nodes_.size(); }
  [[nodiscard]] Dependencies dependencies(Id id) const { return dependencies_[id]; }
  [[nodiscard]] bool depends(Id id, Dependencies mask) const { return (dependencies_[id] & mask) != 0; }
  [[nodiscard]] std::optional<double> constant_value(Id id) const;
  [[nodiscard]] bool is_zero(Id id) const { return constant_value(id) == 0.0; }

 private:
  struct NodeHash {
    std::size_t operator()(const Node& node) const;
  };

  Id leaf(Op op, int index);

  std::deque<Node> nodes_;
  std::vector<Dependencies> dependencies_;
  std::unordered_map<Node, Id, NodeHash> ids_;
  int next_bound_variable_ = kMaxAxes;
};

/// The value of an operation that is neither a leaf nor a memory operator, given its arguments' values.
double compute(Op op, int index, std::span<const double> args);

}  // namespace nlpinn::expression
