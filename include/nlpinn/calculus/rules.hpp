#pragma once

// Nodes and weights on [0, 1]. A Caputo rule gives the derivative of order a in (0, 1], from 0, at 1:
// sum_k weights[k] f(nodes[k]). Weights are smooth in the order over all of [0, 1], ends included.

#include <functional>
#include <vector>

namespace nlpinn::calculus {

struct Rule {
  std::vector<double> nodes;
  std::vector<double> weights;
};

/// How a rule treats one end of its interval.
struct End {
  double exponent = 0;  ///< > -1: the integrand is this power of the distance, times something milder
  int clustering = 1;   ///< the distance is this power of the rule's own variable, which smooths what is left
};

/// For the integral of f itself. With the defaults it is Gauss-Legendre.
struct EndpointRule : Rule {
  std::vector<double> complements;  ///< 1 - node, without the rounding of that difference
};
EndpointRule clustered_gauss(int count, End low = {}, End high = {});

/// Gauss-Jacobi in s, where the node is s^mapping, which takes t^a as well as it takes polynomials.
/// The nodes are 0, then `count` inner ones, then 1. With 16 and a mapping of 3 the error is about 1e-9.
Rule caputo_quadrature(double order, int count, int mapping);

/// The same with nodes that do not depend on the order, for an order that is unknown or varies.
Rule caputo_fixed_nodes(double order, int count, int mapping);

/// The L1 scheme and piecewise quadratic interpolation, on the nodes k / steps for k = 0 .. steps.
/// With one step, PQI is L1.
Rule caputo_l1(double order, int steps);
Rule caputo_pqi(double order, int steps);

/// For each entry of f, the coefficients of its Chebyshev series in 2a - 1, from `terms` values of a
/// in (0, 1). The series is the plain sum of c_k T_k.
std::vector<std::vector<double>> chebyshev_fit(const std::function<std::vector<double>(double)>& f,
                                               int terms);

}  // namespace nlpinn::calculus
