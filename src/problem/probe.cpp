#include "problem/probe.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "nlpinn/expression/transform.hpp"
#include "nlpinn/random.hpp"

namespace nlpinn::problem {
namespace {

using expression::Graph;
using expression::Op;

/// Points in the ranges of the variables that some expressions use: the corners first, then inner points.
class Samples {
 public:
  enum class Reach : std::uint8_t {
    kOpen,       ///< corners are moved just inside, and unknowns stay at their start
    kClosed,     ///< corners are exact
    kWithBounds  ///< unknowns vary too
  };

  Samples(const Problem& problem, std::span<const Id> roots, Reach reach, Face face = {})
      : problem_(problem), reach_(reach), face_(std::move(face)) {
    face_.resize(problem.axes.size());
    varied_ = expression::reachable(problem.graph, roots);
    std::erase_if(varied_, [&](Id id) {
      const expression::Node& node = problem.graph[id];
      if (node.op == Op::kVariable) return node.index < kMaxAxes && face_[node.index].has_value();
      return node.op != Op::kUnknown || reach != Reach::kWithBounds;
    });
  }

  [[nodiscard]] int count() const { return varied_.empty() ? 1 : corners() + kInnerPoints; }

  [[nodiscard]] std::vector<double> evaluate(std::span<const Id> roots, int sample) const {
    return expression::evaluate(problem_.graph, roots, [&](Id leaf) { return value(leaf, sample); });
  }

  /// Such as " where x = 0.5, t = 1", with the axes and unknowns that a node uses.
  [[nodiscard]] std::string describe(Id id, int sample) const {
    std::vector<std::string> values;
    for (const Id leaf : expression::reachable(problem_.graph, std::span(&id, 1))) {
      const expression::Node& node = problem_.graph[leaf];
      if (node.op == Op::kVariable && node.index < kMaxAxes) {
        values.push_back(fmt::format("{} = {:.4g}", problem_.axes[node.index].name, value(leaf, sample)));
      } else if (node.op == Op::kUnknown) {
        values.push_back(
            fmt::format("{} = {:g} (its start)", problem_.unknowns[node.index].name, value(leaf, sample)));
      }
    }
    return values.empty() ? "" : fmt::format(" where {}", fmt::join(values, ", "));
  }

 private:
  static constexpr int kInnerPoints = 24;
  static constexpr std::size_t kMaxCornerBits = 6;  // with more variables, the corners are drawn at random
  static constexpr double kInset = 1e-3;
  static constexpr double kUnbounded = 1e6;  // stands for an infinite bound, relative to the start

  [[nodiscard]] int corners() const { return 1 << std::min(varied_.size(), kMaxCornerBits); }

  [[nodiscard]] double fraction(std::size_t slot, int sample) const {
    const Random random = Random(0).fork(sample).fork(slot);
    if (sample >= corners()) return random.uniform(0);
    const bool high = ((varied_.size() > kMaxCornerBits ? random.bits(1) : sample >> slot) & 1U) != 0;
    // Each inset differs, so that no corner lies on the diagonal of a kernel such as 1/(x - y).
    const double inset = reach_ == Reach::kOpen ? kInset * (0.5 + random.uniform(0)) : 0;
    return high ? 1 - inset : inset;
  }

  [[nodiscard]] double value(Id leaf, int sample) const {
    const expression::Node& node = problem_.graph[leaf];
    const auto between = [&](double low, double high) {
      return std::lerp(low, high,
                       fraction(std::ranges::lower_bound(varied_, leaf) - varied_.begin(), sample));
    };
    if (node.op == Op::kUnknown) {
      const Unknown& unknown = problem_.unknowns[node.index];
      if (reach_ != Reach::kWithBounds) return unknown.start;
      const double far = kUnbounded * std::max(1.0, std::abs(unknown.start));
      return between(std::max(unknown.min, -far), std::min(unknown.max, far));
    }
    if (node.index >= kMaxAxes) return between(0, 1);
    const Axis& axis = problem_.axes[node.index];
    return face_[node.index] ? *face_[node.index] : between(axis.low, axis.high);
  }

  const Problem& problem_;
  Reach reach_;
  Face face_;
  std::vector<Id> varied_;
};

std::string fix_for_non_finite(Op op) {
  switch (op) {
    case Op::kLog:
    case Op::kSqrt:
    case Op::kPower:
      return "keep its argument positive, for instance with abs(); for a complex root write i*sqrt(-e)";
    case Op::kDivide:
      return "it divides by zero there: write its limit instead";
    case Op::kMittagLeffler:
      return "keep a of mittag_leffler(a, b, z) in (0, 2], and z from growing large and positive";
    default:
      return "write it so that no part overflows";
  }
}

/// Follows values that are not finite down to the operation that made the first.
Fault trace_non_finite(const Graph& graph, const Samples& samples, int sample, Id root) {
  const std::vector<Id> ids = expression::reachable(graph, std::span(&root, 1));
  const std::vector<double> values = samples.evaluate(ids, sample);
  const auto is_bad = [&](Id id) {
    return !std::isfinite(values[std::ranges::lower_bound(ids, id) - ids.begin()]);
  };
  std::vector<Id> suspects{root};
  while (true) {
    const auto& args = graph[suspects.back()].args;
    const auto bad = std::ranges::find_if(args, is_bad);
    if (bad == args.end()) break;
    suspects.push_back(*bad);
  }
  const Id culprit = suspects.back();
  return {std::move(suspects), "this has no finite value" + samples.describe(culprit, sample),
          fix_for_non_finite(graph[culprit].op)};
}

std::optional<Fault> find_non_finite(const Problem& problem, std::span<const Id> roots, const Face& face) {
  const Graph& graph = problem.graph;
  const auto is_data = [&](Id id) { return !graph.depends(id, kOnSolution); };
  std::vector<Id> data;  // the largest parts that have a value; inside them, 1/cosh(1000) is no fault
  std::vector<std::pair<Id, std::size_t>> quotients;  // with the position of the divisor in `data`
  for (const Id id : expression::reachable(graph, roots, std::not_fn(is_data))) {
    const expression::Node& node = graph[id];
    if (is_data(id)) {
      data.push_back(id);
    } else if (node.op == Op::kDivide && is_data(node.args[1])) {
      quotients.emplace_back(id, std::ranges::lower_bound(data, node.args[1]) - data.begin());
    }
  }
  const Samples samples(problem, data, Samples::Reach::kOpen, face);
  for (int sample = 0; sample < samples.count(); ++sample) {
    const std::vector<double> values = samples.evaluate(data, sample);
    for (std::size_t k = 0; k < data.size(); ++k) {
      if (!std::isfinite(values[k])) return trace_non_finite(graph, samples, sample, data[k]);
    }
    for (const auto& [quotient, k] : quotients) {
      if (values[k] != 0) continue;
      return Fault{{quotient},
                   "this divides by zero" + samples.describe(data[k], sample),
                   "multiply the statement by the divisor"};
    }
  }
  return std::nullopt;
}

std::optional<Fault> find_read_outside(const Problem& problem, std::span<const Id> roots, const Face& face) {
  const std::vector<Id> reads = expression::find_all(problem.graph, roots, Op::kRead);
  std::vector<Id> coordinates;
  for (const Id read : reads) std::ranges::copy(problem.graph[read].args, std::back_inserter(coordinates));
  const Samples samples(problem, coordinates, Samples::Reach::kClosed, face);
  for (int sample = 0; sample < samples.count(); ++sample) {
    const std::vector<double> values = samples.evaluate(coordinates, sample);
    for (std::size_t k = 0; k < values.size(); ++k) {
      const Axis& axis = problem.axes[k % problem.axes.size()];
      if (std::isnan(values[k]) || snap_into(axis, values[k])) continue;  // 0/0 on a face is harmless
      const Id read = reads[k / problem.axes.size()];
      const bool delay = axis.name == "t" && values[k] < axis.low && axis.low >= 0;
      const std::string point = samples.describe(coordinates[k], sample);
      return Fault{
          {read},
          fmt::format(
              "'{}' is read outside the domain: at {} = {:.10g}, which is not in [{:.10g}, {:.10g}]{}",
              field_of(problem, read).name, axis.name, values[k], axis.low, axis.high,
              point.empty() ? "" : "," + point),
          delay
              ? "read no time before the start, as a delay would; a reversal needs a symmetric range of t"
              : fmt::format("widen the domain, or keep the point inside: the mirror image of {0} is {1}{0}",
                            axis.name, axis.middle() == 0 ? "-" : fmt::format("{:g} - ", 2 * axis.middle()))};
    }
  }
  return std::nullopt;
}

}  // namespace

Range range_of(const Problem& problem, Id quantity) {
  const std::span roots(&quantity, 1);
  const Samples samples(problem, roots, Samples::Reach::kWithBounds);
  Range range{std::numeric_limits<double>::infinity(), -std::numeric_limits<double>::infinity()};
  for (int sample = 0; sample < samples.count(); ++sample) {
    const double value = samples.evaluate(roots, sample).front();
    if (std::isnan(value)) return {value, value};
    range = {std::min(range.low, value), std::max(range.high, value)};
  }
  return range;
}

bool vanishes(const Problem& problem, Id quantity) {
  const std::vector<Id> ids = expression::reachable(problem.graph, std::span(&quantity, 1));
  const Samples samples(problem, ids, Samples::Reach::kOpen);
  for (int sample = 0; sample < samples.count(); ++sample) {
    const std::vector<double> values = samples.evaluate(ids, sample);
    double largest = 1;
    for (const double value : values)
      largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : largest;
    if (std::abs(values.back()) > 1e-13 * largest) return false;
  }
  return true;
}

std::optional<double> snap_into(const Axis& axis, double value) {
  const double rounding =
      (1e-12 * axis.length()) + (1e-15 * std::max(std::abs(axis.low), std::abs(axis.high)));
  for (const double end : {axis.low, axis.high}) {
    if (std::abs(value - end) <= rounding) return end;
  }
  return value > axis.low && value < axis.high ? std::optional(value) : std::nullopt;
}

std::optional<Fault> find_fault(const Problem& problem, std::span<const Id> roots, const Face& face) {
  if (auto fault = find_non_finite(problem, roots, face)) return fault;
  return find_read_outside(problem, roots, face);
}

const Field& field_of(const Problem& problem, Id read) { return problem.field_of(problem.graph[read].index); }

}  // namespace nlpinn::problem
