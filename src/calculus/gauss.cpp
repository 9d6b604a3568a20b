#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "calculus/jacobi.hpp"

namespace nlpinn::calculus {
namespace {

using Wide = long double;

/// A symmetric tridiagonal matrix, and the first row of the rotations applied to it so far.
struct Tridiagonal {
  std::vector<Wide> diagonal;
  std::vector<Wide> beside;  ///< entry k joins k and k + 1
  std::vector<Wide> first_row;
};

/// The recurrence of the orthonormal polynomials of (1 - s)^a s^b on [0, 1].
Tridiagonal jacobi_matrix(int count, Wide a, Wide b) {
  Tridiagonal matrix{std::vector<Wide>(count), std::vector<Wide>(count), std::vector<Wide>(count)};
  matrix.first_row[0] = 1;
  matrix.diagonal[0] = (b + 1) / (a + b + 2);
  for (int k = 1; k < count; ++k) {
    const Wide sum = (2 * k) + a + b;
    const Wide ratio = k == 1 ? 1 : k * (k + a + b) / (sum - 1);
    matrix.diagonal[k] = (1 + (((b * b) - (a * a)) / (sum * (sum + 2)))) / 2;
    matrix.beside[k - 1] = std::sqrt(ratio * (k + a) * (k + b) / (sum + 1)) / sum;
  }
  return matrix;
}

/// The first row of the block that ends at `last` and has no negligible coupling.
int block_start(const Tridiagonal& matrix, int last) {
  int first = last;
  while (first > 0 && std::abs(matrix.beside[first - 1]) > std::numeric_limits<Wide>::epsilon() / 16) --first;
  return first;
}

/// One implicit QR step on such a block, with Wilkinson's shift.
void chase_bulge(Tridiagonal& matrix, int first, int last) {
  auto& [d, e, row] = matrix;
  const Wide half_gap = (d[last - 1] - d[last]) / 2;
  const Wide root = std::copysign(std::hypot(half_gap, e[last - 1]), half_gap);
  Wide x = d[first] - d[last] + (e[last - 1] * e[last - 1] / (half_gap + root));
  Wide bulge = e[first];
  for (int k = first; k < last; ++k) {
    const Wide length = std::sqrt((x * x) + (bulge * bulge));
    const Wide c = length > 0 ? x / length : 1;
    const Wide s = length > 0 ? bulge / length : 0;
    if (k > first) e[k - 1] = length;
    const Wide turn = (s * (d[k + 1] - d[k])) + (2 * c * e[k]);
    d[k] += s * turn;
    d[k + 1] -= s * turn;
    x = e[k] = (c * turn) - e[k];
    bulge = s * e[k + 1];
    e[k + 1] *= c;
    const Wide left = row[k];
    row[k] = (c * left) + (s * row[k + 1]);
    row[k + 1] = (c * row[k + 1]) - (s * left);
  }
}

/// The regularised incomplete beta function of whole p and q, as a sum of positive terms.
double smooth_step(double s, double complement, int p, int q) {
  double term = std::pow(s, p);
  double sum = 0;
  for (int k = 0; k < q; ++k) {
    sum += term;
    term *= complement * (p + k) / (k + 1);
  }
  return sum;
}

double beta(double p, double q) { return std::tgamma(p) * std::tgamma(q) / std::tgamma(p + q); }

}  // namespace

// Golub and Welsch: the nodes are the eigenvalues, the weights the squares of the eigenvectors' first
// entries.
EndpointRule jacobi_mean(int count, double a, double b) {
  Tridiagonal matrix = jacobi_matrix(count, a, b);
  for (int last = count - 1; last > 0; --last) {
    while (block_start(matrix, last) < last) chase_bulge(matrix, block_start(matrix, last), last);
    matrix.beside[last - 1] = 0;
  }
  std::vector<int> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int k) { return matrix.diagonal[k]; });
  EndpointRule rule;
  for (const int k : order) {
    rule.nodes.push_back(static_cast<double>(matrix.diagonal[k]));
    rule.complements.push_back(static_cast<double>(1 - matrix.diagonal[k]));
    rule.weights.push_back(static_cast<double>(matrix.first_row[k] * matrix.first_row[k]));
  }
  return rule;
}

// Under the map, whose slope is s^(p-1) (1-s)^(q-1) / B(p, q), the integrand has the powers a and b.
EndpointRule clustered_gauss(int count, End low, End high) {
  const int p = low.clustering;
  const int q = high.clustering;
  const double b = (p * (1 + low.exponent)) - 1;
  const double a = (q * (1 + high.exponent)) - 1;
  EndpointRule rule = jacobi_mean(count, a, b);
  for (int k = 0; k < count; ++k) {
    const double s = rule.nodes[k];
    const double complement = rule.complements[k];
    rule.weights[k] *=
        beta(a + 1, b + 1) / beta(p, q) * std::pow(s, p - 1 - b) * std::pow(complement, q - 1 - a);
    rule.nodes[k] = smooth_step(s, complement, p, q);
    rule.complements[k] = smooth_step(complement, s, q, p);
  }
  return rule;
}

std::vector<std::vector<double>> chebyshev_fit(const std::function<std::vector<double>(double)>& f,
                                               int terms) {
  std::vector<std::vector<double>> series;
  for (int j = 0; j < terms; ++j) {
    const Wide angle = std::numbers::pi_v<Wide> * (j + 0.5L) / terms;
    const std::vector<double> values = f(static_cast<double>((1 + std::cos(angle)) / 2));
    series.resize(values.size(), std::vector<double>(terms));
    for (int k = 0; k < terms; ++k) {
      const auto factor = static_cast<double>(std::cos(k * angle) * (k == 0 ? 1 : 2) / terms);
      for (std::size_t entry = 0; entry < values.size(); ++entry) series[entry][k] += factor * values[entry];
    }
  }
  return series;
}

}  // namespace nlpinn::calculus
