#include "problem/integrand.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "nlpinn/expression/transform.hpp"

namespace nlpinn::problem {
namespace {

using expression::Graph;
using expression::Id;
using expression::Node;
using expression::Op;

/// Below it, a constant or an exponent is taken for a zero that was rounded, such as sin(pi).
constexpr double kRounding = 1e-14;

bool is_whole(double value) { return std::abs(value - std::round(value)) < kRounding; }

LocalForm sum_of(LocalForm a, LocalForm b) {
  return {std::min(a.exponent, b.exponent), a.regular && b.regular && is_whole(a.exponent - b.exponent)};
}

/// The form of a node, given those of its arguments, if nothing in it cancels.
LocalForm combine(const Graph& graph, const Node& node, const std::vector<LocalForm>& args) {
  const LocalForm a = args.front();
  const LocalForm b = args.back();
  const bool smooth = std::ranges::all_of(args, &LocalForm::is_smooth);
  const bool branches = std::abs(a.exponent) > kRounding;
  switch (node.op) {
    case Op::kAdd:
    case Op::kSubtract:
      return sum_of(a, b);
    case Op::kMultiply:
      return {a.exponent + b.exponent, a.regular && b.regular};
    case Op::kDivide:
      return {a.exponent - b.exponent, a.regular && b.regular};
    case Op::kNegate:
    case Op::kAbs:
      return a;
    case Op::kSqrt:
      return {a.exponent / 2, a.regular};
    case Op::kPower:
      if (const auto power = graph.constant_value(node.args[1])) return {a.exponent * *power, a.regular};
      [[fallthrough]];
    case Op::kLog:
      return {0, smooth && !branches};
    case Op::kSin:
    case Op::kTan:
    case Op::kSinh:
    case Op::kTanh:
    case Op::kErf:
      return {std::max(a.exponent, 0.0), smooth};
    default:
      return {0, smooth};
  }
}

}  // namespace

bool LocalForm::is_smooth() const { return regular && is_whole(exponent) && exponent > -kRounding; }

Integrand::Integrand(Graph& graph, Id body, int variable, const Discretization& discretization)
    : graph_(graph), body_(body), variable_(variable), discretization_(discretization) {
  const Id leaf = graph.variable(variable);
  const auto is_bound = [&](Id id) { return graph.depends(id, expression::kOnBoundVariables); };
  for (const Id id : expression::reachable(graph, std::span(&body, 1), is_bound)) {
    if (id != leaf && std::ranges::none_of(graph[id].args, [this](Id arg) { return varies(arg); })) continue;
    varying_.push_back(id);
    if (id == leaf || is_linear(graph[id])) linear_.insert(id);
  }
}

bool Integrand::varies(Id id) const { return std::ranges::binary_search(varying_, id); }

bool Integrand::is_linear(const Node& node) const {
  if (std::ranges::any_of(node.args, [this](Id arg) { return varies(arg) && !linear_.contains(arg); }))
    return false;
  if (node.op == Op::kMultiply) return !varies(node.args[0]) || !varies(node.args[1]);
  if (node.op == Op::kDivide) return !varies(node.args[1]);
  return node.op == Op::kAdd || node.op == Op::kSubtract || node.op == Op::kNegate;
}

// In a convolution, u(t - s) reaches the start at the upper end, where its time no longer depends on t.
bool Integrand::reads_singular_start(const Node& node, Id end) const {
  if (node.op != Op::kRead || !discretization_.singular_start) return false;
  if (!discretization_.time_axis) return graph_.is_zero(end);
  const Id time = node.args[*discretization_.time_axis];
  if (!varies(time)) return false;
  const Id time_at_end = expression::substitute(graph_, time, {{graph_.variable(variable_), end}});
  return !graph_.depends(time_at_end, expression::kOnAxes);
}

EndForm Integrand::near(Id end, std::span<const Id> zeros) const {
  expression::Replacements known{{graph_.variable(variable_), end}};
  for (const Id zero : zeros) known[zero] = graph_.constant(0);
  const std::vector<Id> values = expression::substitute(graph_, varying_, known);

  EndForm result;
  std::unordered_map<Id, LocalForm> forms;  // smooth and not zero unless stated
  std::vector<LocalForm> args;
  for (std::size_t k = 0; k < varying_.size(); ++k) {
    const Id id = varying_[k];
    const Node& node = graph_[id];
    args.clear();
    for (const Id arg : node.args) args.push_back(forms[arg]);
    LocalForm form = args.empty() ? LocalForm() : combine(graph_, node, args);
    if (reads_singular_start(node, end)) form.regular = false;

    const auto is_power = [](LocalForm arg) { return std::abs(arg.exponent) > kRounding; };
    const bool vanishes = std::abs(graph_.constant_value(values[k]).value_or(1)) < kRounding;
    const bool is_product = node.op == Op::kMultiply || node.op == Op::kDivide;
    if (is_product && !is_power(form) && is_power(args[0])) result.indeterminate = true;
    if (node.op == Op::kMultiply && graph_.is_zero(values[k]) && form.exponent < kRounding &&
        std::min(args[0].exponent, args[1].exponent) < -kRounding) {
      result.false_zero = true;
    }
    if (vanishes && !is_product && std::ranges::none_of(args, is_power)) {
      if (form.regular) form.exponent = 1;  // a simple zero is the likeliest
      if (linear_.contains(id)) {
        result.linear_zeros.push_back(id);
      } else if (!graph_.depends(id, expression::kOnReads)) {
        result.cancels = true;
      }
    }
    forms[id] = form;
  }
  static_cast<LocalForm&>(result) = forms[body_];
  return result;
}

std::vector<LinearZero> Integrand::kinks() const {
  std::vector<LinearZero> found;
  for (const Id id : varying_) {
    const Node& node = graph_[id];
    const bool compares = node.op == Op::kMin || node.op == Op::kMax;
    if (!compares && node.op != Op::kAbs && node.op != Op::kStep) continue;
    if (std::ranges::any_of(node.args, [this](Id arg) { return varies(arg) && !linear_.contains(arg); }))
      continue;
    const Id part = compares ? graph_.subtract(node.args[0], node.args[1]) : node.args[0];
    if (graph_.depends(part, expression::kOnReads | expression::kOnUnknowns)) continue;

    // The smallest number keeps 0 / 0 out where the part vanishes throughout.
    const Id slope = graph_.add(expression::differentiate(graph_, part, variable_),
                                graph_.constant(std::numeric_limits<double>::min()));
    const Id start = expression::substitute(graph_, part, {{graph_.variable(variable_), graph_.constant(0)}});
    const Id finish =
        expression::substitute(graph_, part, {{graph_.variable(variable_), graph_.constant(1)}});
    const Id root = graph_.divide(graph_.negate(start), slope);
    const double place = graph_.constant_value(root).value_or(0.5);
    if (place <= 0 || place >= 1 || graph_.is_zero(finish)) continue;
    if (std::ranges::find(found, root, &LinearZero::root) == found.end()) found.push_back({part, root});
  }
  return found;
}

}  // namespace nlpinn::problem
