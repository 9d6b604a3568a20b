// The loss weights of Wang, Teng and Perdikaris: every 10 steps,
// weight <- 0.9 weight + 0.1 max|grad equations| / mean|grad condition|.

#include <ATen/TensorOperators.h>
#include <ATen/ops/linspace.h>
#include <torch/csrc/autograd/autograd.h>

#include "nlpinn/optimize/tensors.hpp"
#include "support/thread_ranks.hpp"
#include "training/trial.hpp"

namespace nlpinn::training {
namespace {

constexpr int kInteriorPoints = 5000;

Trial adaptive(const ProblemTexts& texts, int interior) {
  Trial trial(texts);
  auto& settings = trial.with_width(6).settings;
  settings.method.stages = {{problem::Optimizer::kAdam, {}}};
  settings.method.learning_rate = 1e-2;
  settings.method.conditions = problem::Conditions::kLoss;
  settings.method.loss_weights = problem::LossWeights::kAdaptive;
  settings.network.activation = Activation::kTanh;
  settings.network.initialization = problem::Initialization::kXavier;
  settings.points.sampling = problem::Sampling::kLatinHypercube;
  settings.points.interior = interior;
  settings.run.keep_last = true;
  return trial;
}

Report after(int iterations, Trial& trial, int rank_count = 1) {
  trial.settings.run.max_iterations = iterations;
  Report report;
  run_on_ranks(rank_count, [&](const Collective& ranks) {
    Report own = trial.train(ranks);
    if (ranks.rank() == rank_count - 1) report = std::move(own);
  });
  return report;
}

double last_weight(const Report& report, const std::string& name) {
  return report.history.at("weight." + name).back();
}

at::Tensor derivative(const at::Tensor& of, const at::Tensor& by) {
  return torch::autograd::grad({of.sum()}, {by}, {}, true, true)[0];
}

/// The ratio for each condition of u_tt + u^3 = sin(3t), u(0) = 1, u_t(2) = -1, by nested autograd. The
/// midpoints stand for a Latin hypercube, which has one point in each of their cells.
std::vector<double> ratios_by_autograd(const residual::Model& model) {
  const auto& shape = model.architecture;
  const at::Tensor parameters = optimize::to_tensor(model.parameters, at::kCPU).requires_grad_();
  const auto network = [&](const at::Tensor& t) {
    at::Tensor h = (t - 1).unsqueeze(0);
    for (int layer = 0; layer <= shape.depth; ++layer) {
      const int units = shape.fan_out(layer);
      h = parameters.slice(0, shape.weight_offset(layer), shape.bias_offset(layer)).view({units, -1}).mm(h) +
          parameters.narrow(0, shape.bias_offset(layer), units).unsqueeze(1);
      if (layer < shape.depth) h = h.tanh();
    }
    return h[0];
  };
  const auto gradient = [&](const at::Tensor& residual) {
    return derivative(residual.square().mean(), parameters).abs();
  };

  const double margin = 1.0 / kInteriorPoints;
  const at::Tensor t = at::linspace(margin, 2 - margin, kInteriorPoints, at::kDouble).requires_grad_();
  const at::Tensor u = network(t);
  const at::Tensor largest = gradient(derivative(derivative(u, t), t) + u.pow(3) - (3 * t).sin()).max();
  const at::Tensor ends = optimize::to_tensor(std::vector{0.0, 2.0}, at::kCPU).requires_grad_();
  const at::Tensor at_ends = network(ends);
  return {(largest / gradient(at_ends[0] - 1).mean()).item<double>(),
          (largest / gradient(derivative(at_ends, ends)[1] + 1).mean()).item<double>()};
}

void expect_weights_of_autograd(problem::LossWeights rule) {
  Trial trial = adaptive(ode("u_tt + u^3 = sin(3*t)", {"u(0) = 1", "u_t(2) = -1"}, "2"), kInteriorPoints);
  trial.settings.method.loss_weights = rule;
  std::vector<double> expected{1, 1};
  Report report = after(0, trial);
  for (const int update : {1, 2, 3}) {
    const std::vector<double> ratios = ratios_by_autograd(report.model);
    report = after(10 * update, trial, update);
    EXPECT_EQ(last_weight(report, "equation0"), 1);
    for (const int k : {0, 1}) {
      const double weight_in_gradient = rule == problem::LossWeights::kAdaptiveWeighted ? expected[k] : 1;
      expected[k] = (0.9 * expected[k]) + (0.1 * ratios[k] / weight_in_gradient);
      EXPECT_NEAR(last_weight(report, "condition" + std::to_string(k)), expected[k], 1e-4 * expected[k])
          << update;
    }
  }
}

TEST(AdaptiveWeights, AreThoseOfAutograd) {
  expect_weights_of_autograd(problem::LossWeights::kAdaptive);
  expect_weights_of_autograd(problem::LossWeights::kAdaptiveWeighted);
}

TEST(AdaptiveWeights, DoNotDependOnTheNumberOfRanks) {
  Trial trial = adaptive({.equations = {"caputo(u, 0.6) = u_xx + u^2"},
                          .conditions = {"u = sin(pi*x) at t = 0", "u = t on boundary"}},
                         11 * 7);
  trial.settings.method.time_scheme = problem::TimeScheme::kPqi;
  trial.settings.method.time_steps = 10;
  trial.settings.points.boundary = 31;
  const Report alone = after(35, trial);
  for (const int ranks : {2, 3}) {
    const Report shared = after(35, trial, ranks);
    for (const std::string name : {"condition0", "condition1"}) {
      const double expected = last_weight(alone, name);
      EXPECT_GT(std::abs(expected - 1), 0.1);
      EXPECT_NEAR(last_weight(shared, name), expected, 1e-10 * expected) << name << " on " << ranks;
    }
  }
}

}  // namespace
}  // namespace nlpinn::training
