#include "nlpinn/input_error.hpp"
#include "training/trial.hpp"

namespace nlpinn::training {
namespace {

using problem::Optimizer;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

TEST(Settings, OptimisersRunInTurnEachFromTheLast) {
  Trial trial(ode("u_t = -u", {"u(0) = 1"}));
  auto& settings = trial.with_width(5).settings;
  settings.method.stages = {{Optimizer::kAdam, 30}, {Optimizer::kLbfgs, 15}, {Optimizer::kGaussNewton, 20}};
  settings.method.learning_rate = 1e-2;
  settings.points.interior = 100;

  const Collective alone;
  Trainer trainer = trial.start(alone);
  for (const auto& [phase, steps] : {std::pair("adam", 30), {"lbfgs", 15}, {"gauss-newton", 20}}) {
    const double before = trainer.progress().residual;
    for (int step = 0; step < steps; ++step) {
      ASSERT_FALSE(trainer.finished());
      ASSERT_EQ(trainer.progress().phase, phase);
      trainer.step(0);
      if (step == 0) {
        EXPECT_LT(std::sqrt(trainer.progress().loss), 1.5 * before) << phase;
      }
    }
    EXPECT_LT(trainer.progress().residual, before / 2) << phase;
  }
  EXPECT_TRUE(trainer.finished());
  EXPECT_LT(trial.error(trainer.report(0), "exp(-t)"), 1e-4);
}

// The least of mean(u_t^2) + a u(0)^2 + b (u(1) - 1)^2 is a line of slope s = 1/(1 + 1/a + 1/b) from s/a.
TEST(Settings, WeightsMoveACompromiseToWhereTheLossIsLeast) {
  Trial trial(ode("u_t = 0", {"u(0) = 0", "u(1) = 1"}));
  auto& settings = trial.with_width(4).settings;
  settings.method.conditions = problem::Conditions::kLoss;
  settings.method.loss_weights = problem::LossWeights::kUniform;
  settings.points.sampling = problem::Sampling::kLatinHypercube;
  settings.run.keep_last = true;
  settings.run.max_iterations = 40;
  EXPECT_LT(trial.error(trial.train(), "(1 + t)/3"), 1e-2);
  settings.weights = {{"equation0", 2}, {"condition0", 8}, {"condition1", 0.5}};
  EXPECT_LT(trial.error(trial.train(), "(0.25 + t)/5.25"), 1e-2);
}

TEST(Settings, ReluIsRefusedForSecondDerivatives) {
  Trial trial(ode("u_tt = -u", {"u(0) = 1", "u_t(0) = 0"}));
  const auto refused = ThrowsMessage<InputError>(HasSubstr("relu cannot carry the derivatives of order 2"));
  trial.settings.network.first_activation = Activation::kRelu;
  EXPECT_THAT([&] { return trial.notes(); }, refused);
  trial.settings.network = {};
  trial.settings.network.activation = Activation::kRelu;
  EXPECT_THAT([&] { return trial.train(); }, refused);
}

TEST(Settings, ReluServesFirstDerivatives) {
  Trial trial(ode("u_t = -u", {"u(0) = 1"}));
  trial.with_width(10).settings.network.activation = Activation::kRelu;
  trial.settings.run.max_iterations = 40;
  const Report report = trial.train();
  EXPECT_EQ(report.model.architecture.activation, Activation::kRelu);
  EXPECT_LT(trial.error(report, "exp(-t)"), 1e-2);
}

}  // namespace
}  // namespace nlpinn::training
