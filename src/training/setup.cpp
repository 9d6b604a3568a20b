#include "setup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "designs.hpp"
#include "nlpinn/expression/transform.hpp"
#include "nlpinn/input_error.hpp"

namespace nlpinn::training {
namespace {

using expression::Id;
using expression::Op;
using problem::Optimizer;
using problem::Problem;
using problem::Settings;

/// Past this many parameters a Gram matrix costs more than it gains.
constexpr std::int64_t kLargestDefaultGram = 12'000;

std::vector<Id> all_residuals(const Problem& problem) {
  using enum problem::Statement::Kind;
  return problem.residuals({kEquation, kCondition, kPenalty});
}

/// All conditions at a fixed time must share it, and no point may read a time further from it than its own.
std::optional<double> find_origin(const Problem& problem) {
  if (!problem.time_axis || !problem.observations.empty()) return std::nullopt;
  const int t = *problem.time_axis;
  std::set<double> times;
  for (const auto& statement : problem.statements) {
    for (const auto& piece : statement.pieces) {
      if (piece.fixed[t] && statement.kind == problem::Statement::Kind::kCondition)
        times.insert(*piece.fixed[t]);
    }
  }
  if (times.size() != 1) return std::nullopt;

  const double origin = *times.begin();
  const auto& axis = problem.axes[t];
  const double near = origin + (1e-3 * ((origin < axis.middle() ? axis.high : axis.low) - origin));
  const auto& graph = problem.graph;
  for (const Id read : find_all(graph, all_residuals(problem), Op::kRead)) {
    const Id argument = graph[read].args[t];
    if (graph.constant_value(argument) == axis.middle()) continue;  // a field that does not depend on time
    const double time = evaluate(graph, {&argument, 1}, [&](Id leaf) {
      const int index = graph[leaf].index;
      return index == t ? near : index < kMaxAxes ? problem.axes[index].middle() : 0.5;
    })[0];
    if (std::abs(time - origin) > 1.01 * std::abs(near - origin)) return std::nullopt;
  }
  return origin;
}

void check_relu(const Problem& problem, const Settings::Network& network) {
  if (network.activation != Activation::kRelu && network.first_activation != Activation::kRelu) return;
  for (const Id read : find_all(problem.graph, all_residuals(problem), Op::kRead)) {
    if (const int order = total_order(problem.graph[read].orders); order > 1) {
      throw InputError(
          fmt::format("relu cannot carry the derivatives of order {} that the problem needs: its second "
                      "derivative is zero between its kinks\nlikely fix: network.activation = \"swish\"",
                      order));
    }
  }
}

}  // namespace

Setup::Setup(Problem given, Settings chosen, const residual::Model* start)
    : problem(std::move(given)), settings(std::move(chosen)), origin(find_origin(problem)) {
  check_relu(problem, settings.network);
  has_memory = std::ranges::any_of(reachable(problem.graph, all_residuals(problem)), [&](Id id) {
    return is_memory(problem.graph[id].op) && problem.graph.depends(id, expression::kOnReads);
  });

  const auto prescribed = residual::find_prescribed(problem);
  const auto corners = find_corners(problem, prescribed);
  std::ranges::copy_if(corners, std::back_inserter(jumps), [](const residual::Corner& corner) {
    return corner.first.order + corner.second.order == 0 && corner.relative > 1e-8;
  });
  if (settings.method.conditions != problem::Conditions::kLoss)
    ansatz.built_in = buildable(problem, prescribed, corners);
  if (settings.method.conditions == problem::Conditions::kBuiltIn && ansatz.built_in.empty()) {
    throw InputError(
        "method.conditions asks to build the conditions into the output, but none gives smooth values on a "
        "face that agree at its corners\nlikely fix: method.conditions = \"auto\"");
  }
  if (settings.method.reflection == problem::Reflection::kPenalty)
    ansatz.mirrors = residual::find_mirrors(problem);

  Sizes sizes = measure_sizes(problem, prescribed);
  group_sizes = sizes.groups;
  if (!ansatz.mirrors.empty()) group_sizes.push_back(sizes.components[ansatz.mirrors[0].component].scale);
  if (settings.network.initialization == problem::Initialization::kXavier) {
    sizes.components.assign(sizes.components.size(), {});
    for (std::size_t k = 0; k < sizes.unknowns.size(); ++k)
      sizes.unknowns[k] = {problem.unknowns[k].start, 1};
  } else {
    ansatz.time_powers = residual::likely_time_powers(problem);
    waves = find_waves(problem, prescribed);
  }
  ansatz.components = sizes.components;
  ansatz.unknowns = sizes.unknowns;

  if (start != nullptr && start->recipe.size() == 1 + (2 * ansatz.components.size())) {
    for (std::size_t k = 0; k < ansatz.components.size(); ++k) {
      ansatz.components[k] = {start->recipe[(2 * k) + 1], start->recipe[(2 * k) + 2]};
    }
  }
  if (start != nullptr && start->unknowns.size() == ansatz.unknowns.size()) {
    const auto values = unknown_values(*start, start->parameters);
    for (std::size_t k = 0; k < values.size(); ++k) {
      ansatz.unknowns[k].offset = std::clamp(values[k], problem.unknowns[k].min, problem.unknowns[k].max);
    }
  }

  if (settings.method.stages.empty()) {
    settings.method.stages = {{Optimizer::kGaussNewton, std::nullopt}};
    if (parameter_count(choose_designs(*this, start)[0]) > kLargestDefaultGram) {
      settings.method.stages[0].optimizer = Optimizer::kLbfgs;
    }
  }
  designs = choose_designs(*this, start);
  if (start != nullptr && architecture(designs[0]) != start->architecture) {
    throw InputError(
        "run.start_from names a result whose network does not fit this problem: the axes, the fields, the "
        "powers of time that the orders bring, and the network settings must be the same in number and kind\n"
        "likely fix: start from a result of the same input with one number changed");
  }
}

network::Architecture Setup::architecture(const Design& design) const {
  return {.inputs = static_cast<int>(problem.axes.size() + ansatz.time_powers.size()),
          .outputs = static_cast<int>(ansatz.components.size() + ansatz.mirrors.size()),
          .depth = design.depth,
          .width = design.width,
          .first_activation = design.first_activation,
          .activation = design.activation,
          .sin_plus_cos_scale = settings.network.sin_plus_cos_scale,
          .residual_blocks = settings.network.residual_blocks};
}

std::int64_t Setup::parameter_count(const Design& design) const {
  return architecture(design).parameter_count() + std::ssize(problem.unknowns);
}

namespace {

residual::Ansatz ansatz_for(residual::Ansatz ansatz, const Design& design) {
  if (!design.built_in) ansatz.built_in.clear();
  return ansatz;
}

}  // namespace

residual::Model Setup::model(const Design& design) const {
  residual::Model result = make_model(problem, ansatz_for(ansatz, design));
  result.architecture = architecture(design);
  return result;
}

residual::Terms Setup::terms(const Design& design, bool faithful) const {
  residual::Ansatz used = ansatz_for(ansatz, design);
  residual::TermOptions options{
      .discretization = {.level = design.level,
                         .scheme = settings.method.time_scheme,
                         .steps = settings.method.time_steps,
                         .singular_start = !ansatz.time_powers.empty(),
                         .time_axis = problem.time_axis},
      .jumps = jumps,
      .pool_conditions = settings.method.loss_weights == problem::LossWeights::kPooled};
  if (faithful) {
    used.mirrors.clear();
    options.discretization.scheme = problem::TimeScheme::kQuadrature;
    options.discretization.level = std::min(design.level + 1, problem::kFinestLevel);
  }
  if (settings.method.loss_weights != problem::LossWeights::kAuto && !faithful) options.jumps.clear();
  return make_terms(problem, used, options);
}

bool Setup::uses(Optimizer optimizer) const {
  return std::ranges::count(settings.method.stages, optimizer, &problem::Stage::optimizer) > 0;
}

}  // namespace nlpinn::training
