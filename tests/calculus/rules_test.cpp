#include "nlpinn/calculus/rules.hpp"
#include "calculus/jacobi.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace nlpinn::calculus {
namespace {

double sum(const Rule& rule, const std::function<double(double)>& f) {
  double total = 0;
  for (std::size_t k = 0; k < rule.nodes.size(); ++k) total += rule.weights[k] * f(rule.nodes[k]);
  return total;
}

/// The relative error of a Caputo rule on t^p.
double power_error(const Rule& rule, double order, double p) {
  const double exact = std::tgamma(p + 1) / std::tgamma(p + 1 - order);
  return std::abs((sum(rule, [p](double t) { return std::pow(t, p); }) / exact) - 1);
}

TEST(GaussJacobi, IsExactToTwiceItsCount) {
  for (const int count : {1, 2, 7, 80}) {
    for (const auto& [a, b] : {std::pair(0.0, 0.0), {-0.5, -0.5}, {-0.95, 4.0}, {1.5, -0.8}}) {
      const EndpointRule rule = jacobi_mean(count, a, b);
      for (const int p : {0, 1, (2 * count) - 1}) {
        const double exact = std::tgamma(b + p + 1) / std::tgamma(a + b + p + 2) *
                             (std::tgamma(a + b + 2) / std::tgamma(b + 1));
        EXPECT_NEAR(sum(rule, [p](double s) { return std::pow(s, p); }) / exact, 1, 2e-13)
            << count << ' ' << a;
      }
    }
  }
}

TEST(ClusteredGauss, TakesPowersAndLogarithmsAtEitherEnd) {
  EXPECT_NEAR(sum(clustered_gauss(64, {.clustering = 8}), [](double s) { return std::log(s); }), -1, 1e-14);
  const EndpointRule rule = clustered_gauss(64, {.exponent = 0.5}, {.exponent = -0.9, .clustering = 8});
  double total = 0;
  for (std::size_t k = 0; k < rule.nodes.size(); ++k) {
    total += rule.weights[k] * std::sqrt(rule.nodes[k]) * std::pow(rule.complements[k], -0.9);
  }
  EXPECT_NEAR(total, std::tgamma(1.5) * std::tgamma(0.1) / std::tgamma(1.6), 1e-12);
}

TEST(CaputoQuadrature, MatchesClosedFormsAtEveryOrder) {
  for (const double a : {0.01, 0.2, 0.5, 0.8, 0.99, 0.999999, 1.0}) {
    for (const double p : {a, 2 * a, 1.0, 1 + a, 4.0, 10.0}) {
      EXPECT_LT(power_error(caputo_quadrature(a, 16, 3), a, p), a < 1 - 1e-3 ? 2e-9 : 1e-8) << a << ' ' << p;
      EXPECT_LT(power_error(caputo_quadrature(a, 24, 4), a, p), 2e-11) << a << ' ' << p;
      EXPECT_LT(power_error(caputo_fixed_nodes(a, 20, 3), a, p), 1e-8) << a << ' ' << p;
    }
    EXPECT_EQ(caputo_fixed_nodes(a, 20, 3).nodes, caputo_fixed_nodes(0.3, 20, 3).nodes);
  }
}

TEST(TimeSchemes, AreExactOnTheirPolynomials) {
  for (const double a : {0.1, 0.6, 1.0}) {
    for (const int steps : {2, 3, 100, 101}) {
      EXPECT_LT(power_error(caputo_l1(a, steps), a, 1), 1e-13);
      EXPECT_LT(power_error(caputo_pqi(a, steps), a, 1), 1e-13);
      EXPECT_LT(power_error(caputo_pqi(a, steps), a, 2), 1e-13);
      EXPECT_NEAR(sum(caputo_pqi(a, steps), [](double) { return 1; }), 0, 1e-13);
    }
    EXPECT_EQ(caputo_pqi(a, 1).weights, caputo_l1(a, 1).weights);
  }
}

TEST(TimeSchemes, ConvergeAtTheirOrdersAtEvenAndOddNodes) {
  for (const double a : {0.2, 0.5, 0.8}) {
    for (const int odd : {0, 1}) {
      const auto observed = [&](auto scheme) {
        const double ratio =
            power_error(scheme(a, 200 + odd), a, 4) / power_error(scheme(a, 400 + odd), a, 4);
        return std::log(ratio) / std::log((400.0 + odd) / (200 + odd));
      };
      EXPECT_NEAR(observed(caputo_l1), 2 - a, 0.08);
      EXPECT_NEAR(observed(caputo_pqi), 3 - a, 0.06);
    }
  }
}

TEST(ChebyshevFit, ReproducesTheWeightsAtEveryOrder) {
  const auto weights = [](double a) { return caputo_fixed_nodes(a, 20, 3).weights; };
  const auto series = chebyshev_fit(weights, 28);
  for (const double a : {0.001, 0.37, 0.9, 1.0}) {
    const std::vector<double> exact = weights(a);
    for (std::size_t node = 0; node < exact.size(); ++node) {
      double value = 0;
      for (int k = 0; k < 28; ++k) value += series[node][k] * std::cos(k * std::acos((2 * a) - 1));
      EXPECT_NEAR(value, exact[node], 1e-13 * (1 + std::abs(series[node][0])));
    }
  }
}

}  // namespace
}  // namespace nlpinn::calculus
