// What the methods reach on problems with a known solution.

#include "training/trial.hpp"

namespace nlpinn::training {
namespace {

using problem::TimeScheme;
using ::testing::AllOf;
using ::testing::Contains;
using ::testing::Gt;
using ::testing::HasSubstr;
using ::testing::Lt;
using ::testing::Not;

auto within_factor(double factor, double of) { return AllOf(Gt(of / factor), Lt(of * factor)); }

void expect_solved(Trial& trial, const std::string& exact) {
  const Report report = trial.train();
  EXPECT_EQ(report.status, Status::kConverged) << report.message;
  EXPECT_LT(trial.error(report, exact), 1e-5);
}

/// `expected` is the error of the exact solution of the discrete equations.
void expect_error_of_scheme(TimeScheme scheme, const std::string& alpha, double expected) {
  Trial trial({.equations = {"caputo(u, alpha) = u_xx + caputo(chosen, alpha) - chosen_xx"},
               .conditions = {"u = 0 at t = 0", "u = 0 on boundary"},
               .define = {{"alpha", alpha}, {"chosen", "t^4*x*(x - 1)"}}});
  auto& settings = trial.with_width(8).settings;
  settings.method.time_scheme = scheme;
  settings.method.time_steps = 100;
  settings.points.interior = 16 * 101;
  settings.run.max_iterations = 100;
  const Report report = trial.train();
  const double error = trial.error(report, "chosen");
  EXPECT_THAT(error, within_factor(1.3, expected));
  EXPECT_THAT(report.estimated_error[0], AllOf(Gt(error / 2), Lt(30 * error)));
}

TEST(TimeSchemes, L1LandsOnItsDiscretisationError) {
  expect_error_of_scheme(TimeScheme::kL1, "0.5", 3.0e-4);
  expect_error_of_scheme(TimeScheme::kL1, "0.8", 2.0e-3);
}

TEST(TimeSchemes, PqiLandsOnItsDiscretisationError) {
  expect_error_of_scheme(TimeScheme::kPqi, "0.8", 3.2e-5);
}

TEST(DefaultMethod, SolvesHeatInSiUnits) {
  Trial trial({.domain = {{"x", "0", "1e-3"}, {"t", "0", "0.01"}},
               .equations = {"u_t = 1e-5*u_xx"},
               .conditions = {"u = 1e5*sin(pi*x/1e-3) at t = 0", "u = 0 on boundary"}});
  trial.settings.run.tolerance = 1e-6;
  expect_solved(trial, "1e5*sin(pi*x/1e-3)*exp(-10*pi^2*t)");
}

// The modulus is not even, so this does not solve the local equation.
TEST(DefaultMethod, SolvesAPtSymmetricProblemThatIsNotEven) {
  Trial trial({.domain = {{"x", "-1", "1"}, {"t", "0", "0.5"}},
               .fields = {{"u", "complex(x, t)"}},
               .equations = {"i*u_t + u_xx + 2*u^2*conj(u(-x, t)) = 0"},
               .conditions = {"u = wave at t = 0", "u = wave on boundary"},
               .define = {{"wave", "exp(x/2 + 9*i*t/4)"}}});
  trial.settings.run.tolerance = 3e-6;
  expect_solved(trial, "wave");
}

// E(z) + 2 E(-z) for the Mittag-Leffler function of order 1/2, whose inner derivative does not start at 0.
TEST(DefaultMethod, SolvesASequentialDerivativeAsTwoFields) {
  Trial trial({.domain = {{"t", "0", "1"}},
               .fields = {{"u", "real(t)"}, {"v", "real(t)"}},
               .equations = {"v = caputo(u, 0.5)", "caputo(v, 0.5) = u"},
               .conditions = {"u(0) = 3", "v(0) = -1"}});
  trial.with_width(6).settings.run.tolerance = 1e-6;
  expect_solved(trial, "exp(t)*(erfc(-sqrt(t)) + 2*erfc(sqrt(t)))");
}

// The features hold powers of time whose derivatives of the highest orders have no finite mean square.
TEST(DefaultMethod, EstimatesTheErrorUnderADistributedOrder) {
  Trial trial(
      ode("integral(gamma(3 - a)*caputo(u, a), a, 0, 1) = 2*integral(t^(2 - a), a, 0, 1)", {"u(0) = 1"}));
  trial.with_width(6).settings.run.tolerance = 1e-5;
  const Report report = trial.train();
  EXPECT_EQ(report.status, Status::kConverged) << report.message;
  EXPECT_LT(report.residual, 1e-4);
  EXPECT_THAT(report.estimated_error[0], within_factor(100, trial.error(report, "1 + t^2")));
}

TEST(DefaultMethod, NotesAWaveInTheData) {
  const auto notes_for = [](const std::string& formula) {
    Trial trial(ode("u_tt = -k*u", {}, "2", {{"k", "1"}}));
    trial.observe(formula, 200, 0.05);
    return trial.notes();
  };
  EXPECT_THAT(notes_for("t + sin(15*t)"), Contains(HasSubstr("a wave of wavenumber 15 along t")));
  EXPECT_THAT(notes_for("exp(-t)"), Not(Contains(HasSubstr("wave"))));
}

TEST(Unknowns, AreRecoveredManyDecadesFromTheirStart) {
  for (const std::string rate : {"1e-12", "1e9"}) {
    Trial trial(ode("u_t = -k*u", {"u(0) = 1"}, "2/" + rate, {{"k", "1"}}));
    trial.observe("exp(-" + rate + "*t)", 20);
    trial.settings.run.tolerance = 1e-6;
    const Report report = trial.train();
    EXPECT_EQ(report.status, Status::kConverged) << report.message;
    EXPECT_NEAR(report.unknowns[0].value / std::stod(rate), 1, 1e-5) << rate;
  }
}

TEST(Unknowns, AreUndeterminedIfOnlyTheirProductAppears) {
  for (const double noise : {0.0, 0.002}) {
    SCOPED_TRACE(noise);
    Trial trial(ode("u_t = c - a*b*u", {"u(0) = 0"}, "2", {{"a", "1"}, {"b", "0.5"}, {"c", "1"}}));
    trial.with_width(6).observe("1.5*(1 - exp(-2*t))", 50, noise);
    const auto found = trial.train().unknowns;
    EXPECT_EQ(found[0].standard_error, HUGE_VAL);
    EXPECT_EQ(found[1].standard_error, HUGE_VAL);
    EXPECT_NEAR(found[0].value * found[1].value, 2, 1e-5 + (10 * noise));
    EXPECT_LT(found[2].standard_error, 1e-5 + (10 * noise));
    EXPECT_NEAR(found[2].value, 3, 1e-5 + (10 * noise));
  }
}

// With u = g, the least of |u - data|^2 + w |g''|^2 is a smoothing spline, which misses the data smoothly.
TEST(UnknownFunctions, AreSmoothedWithoutBendingTheEquations) {
  Trial trial({.domain = {{"x", "-1", "1"}},
               .fields = {{"u", "real(x)"}, {"g", "real(x)"}},
               .equations = {"u = g"},
               .smoothness = {{"g", "1e-4"}}});
  trial.with_width(8).observe("sin(3*x)", 300, 1e-3);
  const Report report = trial.train();
  EXPECT_EQ(report.status, Status::kConverged) << report.message;
  const double bias = trial.error(report, "sin(3*x)");
  EXPECT_GT(bias, 1e-2);
  EXPECT_LT(report.residual, bias / 20);
  EXPECT_THAT(report.estimated_error[0], within_factor(3, bias));
}

TEST(Unknowns, HaveIntervalsThatHoldTheTruthAndAreAsWideAsTheSpread) {
  constexpr int kDraws = 40;
  int held = 0;
  double squared_errors = 0;
  double variances = 0;
  for (int draw = 0; draw < kDraws; ++draw) {
    Trial trial(ode("u_t = -k*u", {"u(0) = 1"}, "1", {{"k", "1"}}));
    trial.seed = draw;
    trial.with_width(5).observe("exp(-2*t)", 50, 0.02);
    trial.settings.run.max_iterations = 300;
    const Report report = trial.train();
    const auto [value, standard_error] = report.unknowns[0];
    held += std::abs(value - 2) < 1.96 * standard_error ? 1 : 0;
    squared_errors += (value - 2) * (value - 2);
    variances += standard_error * standard_error;
  }
  EXPECT_GE(held, 34);
  EXPECT_THAT(std::sqrt(variances), within_factor(1.5, std::sqrt(squared_errors)));
}

}  // namespace
}  // namespace nlpinn::training
