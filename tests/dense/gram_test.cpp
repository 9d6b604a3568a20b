#include "vector_targets.hpp"

#include "nlpinn/dense/gram.hpp"

#include <gtest/gtest.h>
#include <hwy/highway.h>
#include <hwy/targets.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include "nlpinn/random.hpp"
#include "support/each_vector_target.hpp"
#include "support/thread_ranks.hpp"

namespace nlpinn::dense {
namespace {

using Values = std::vector<double>;

Values random_values(int count, int seed) {
  Values values(count);
  for (int k = 0; k < count; ++k) values[k] = (2 * Random(seed).uniform(k)) - 1;
  return values;
}

/// A random J, stored by columns, with the plain arithmetic that the kernels are held against.
struct Jacobian {
  Jacobian(int order, int rows) : order(order), rows(rows), entries(random_values(order * rows, order)) {}

  [[nodiscard]] double product(int p, int q) const {
    const double* column = entries.data() + (p * rows);
    return std::inner_product(column, column + rows, entries.data() + (q * rows), 0.0);
  }

  /// (J'J + diag(damping)) x
  [[nodiscard]] Values apply(const Values& damping, const Values& x) const {
    Values image(rows);
    Values result(order);
    for (int p = 0; p < order; ++p) {
      for (int r = 0; r < rows; ++r) image[r] += entries[(p * rows) + r] * x[p];
    }
    for (int p = 0; p < order; ++p) {
      result[p] = std::inner_product(image.begin(), image.end(), &entries[p * rows], damping[p] * x[p]);
    }
    return result;
  }

  /// In blocks of uneven sizes, which straddle the points where the Gram multiplies.
  void add_to(Gram& gram, int first, int last) const {
    constexpr std::array kSizes{16, 48, 7, 128, 300};
    for (int k = 0; first < last; ++k) {
      const int count = std::min(kSizes[k % kSizes.size()], last - first);
      gram.add_rows(&entries[first], count, rows);
      first += count;
    }
  }

  [[nodiscard]] Gram finished_gram(const Collective& ranks) const {
    Gram gram(order);
    const auto [first, last] = ranks.share(rows);
    add_to(gram, first, last);
    gram.finish(ranks);
    return gram;
  }

  int order;
  int rows;
  Values entries;
};

/// Checks that the factor recovers a known solution, and returns what it found.
Values expect_solves(const Jacobian& jacobian, const Gram& gram, Cholesky& cholesky, const Collective& ranks,
                     double shift = 1, int threads = 1) {
  Values damping = random_values(jacobian.order, 1);
  for (double& entry : damping) entry = shift * (2 + entry);
  const Values expected = random_values(jacobian.order, 2);
  Values x = jacobian.apply(damping, expected);
  EXPECT_TRUE(cholesky.factor(gram, damping, ranks, threads));
  cholesky.solve(x);
  int wrong = 0;
  for (int p = 0; p < jacobian.order; ++p) {
    const bool solved = std::abs(x[p] - expected[p]) < 1e-11;
    const bool diagonal_right = std::abs(gram.diagonal()[p] - jacobian.product(p, p)) < 1e-11;
    wrong += solved && diagonal_right ? 0 : 1;
  }
  EXPECT_EQ(wrong, 0) << "order " << jacobian.order << ", rank " << ranks.rank() << " of " << ranks.size();
  return x;
}

class DenseTest : public EachVectorTarget {
 protected:
  Collective alone;
  Cholesky cholesky;
};

INSTANTIATE_TEST_SUITE_P(Targets, DenseTest, testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& target) { return hwy::TargetName(target.param); });

TEST_P(DenseTest, SolvesASystemWorkedByHand) {
  // J = [1 2; 3 4], so J'J + I = [11 14; 14 21], which takes (1, -1) to (-3, -7).
  Gram gram(2);
  gram.add_rows(Values{1, 3, 2, 4}.data(), 2, 2);
  gram.finish(alone);
  EXPECT_EQ(gram.diagonal(), (Values{10, 20}));
  ASSERT_TRUE(cholesky.factor(gram, Values{1, 1}, alone, 1));
  Values x{-3, -7};
  cholesky.solve(x);
  EXPECT_NEAR(x[0], 1, 1e-14);
  EXPECT_NEAR(x[1], -1, 1e-14);
}

TEST_P(DenseTest, SolvesEveryOrderAcrossTwoPanels) {
  for (int order = 1; order <= 100; ++order) {
    const Jacobian jacobian(order, 50);
    expect_solves(jacobian, jacobian.finished_gram(alone), cholesky, alone);
  }
}

TEST_P(DenseTest, SolvesWithManyRowsAndWithWidePanels) {
  for (const Jacobian& jacobian : {Jacobian(203, 901), Jacobian(1549, 40)}) {
    expect_solves(jacobian, jacobian.finished_gram(alone), cholesky, alone);
  }
}

TEST_P(DenseTest, ThreadsGiveTheSameBits) {
  const Jacobian jacobian(250, 80);
  const Gram gram = jacobian.finished_gram(alone);
  EXPECT_EQ(expect_solves(jacobian, gram, cholesky, alone, 1, 3),
            expect_solves(jacobian, gram, cholesky, alone));
}

TEST_P(DenseTest, RanksShareOneGramOverSeveralFactorisations) {
  // With 2 rows some ranks have none, and of 12 ranks some own no panel.
  for (const Jacobian& jacobian : {Jacobian(61, 100), Jacobian(509, 210), Jacobian(509, 2)}) {
    for (const int count : {1, 2, 3, 12}) {
      std::vector<Values> solutions(count);
      run_on_ranks(count, [&](const Collective& ranks) {
        const Gram gram = jacobian.finished_gram(ranks);
        Cholesky factor;
        expect_solves(jacobian, gram, factor, ranks, 5);
        EXPECT_FALSE(factor.factor(gram, Values(jacobian.order, -1e3), ranks, 1));
        solutions[ranks.rank()] = expect_solves(jacobian, gram, factor, ranks);
      });
      EXPECT_EQ(std::ranges::count(solutions, solutions[0]), count);
    }
  }
}

TEST_P(DenseTest, OneBadPivotFailsOnEveryRank) {
  const Jacobian jacobian(509, 20);
  run_on_ranks(3, [&](const Collective& ranks) {
    const Gram gram = jacobian.finished_gram(ranks);
    for (const int position : {0, 47, 48, 130, 508}) {
      Values damping(jacobian.order, 1);
      damping[position] = -100;
      EXPECT_FALSE(Cholesky().factor(gram, damping, ranks, 1)) << position;
    }
  });
}

TEST_P(DenseTest, RefusesEntriesThatAreNotFiniteAndRecoversAfterClear) {
  const Jacobian jacobian(61, 20);
  const Values damping(61, 1);
  Gram gram(61);
  for (const double bad :
       {std::numeric_limits<double>::quiet_NaN(), std::numeric_limits<double>::infinity()}) {
    for (const int position : {0, 60, (3 * 61) + 5, (50 * 61) + 60, (61 * 61) - 1}) {
      Values full(61 * 61);
      full[position] = bad;
      gram.clear();
      gram.add_matrix(full.data(), 61);
      gram.finish(alone);
      EXPECT_FALSE(cholesky.factor(gram, damping, alone, 1)) << bad << " at " << position;
    }
    gram.add_rows(Values(61 * 500, bad).data(), 500, 500);
    gram.clear();
    jacobian.add_to(gram, 0, jacobian.rows);
    gram.finish(alone);
    expect_solves(jacobian, gram, cholesky, alone);
  }
}

TEST_P(DenseTest, AddsTheRowsOfAnotherThread) {
  const Jacobian jacobian(77, 400);
  Gram gram(77);
  Gram other(77);
  jacobian.add_to(gram, 0, 90);
  jacobian.add_to(other, 90, 400);
  gram.add(other);
  gram.finish(alone);
  expect_solves(jacobian, gram, cholesky, alone);
}

TEST_P(DenseTest, AddsAWholeMatrix) {
  const Jacobian jacobian(107, 30);
  constexpr int kStride = 110;
  Values half(107 * kStride);
  for (int p = 0; p < 107; ++p) {
    for (int q = 0; q < 107; ++q) half[(p * kStride) + q] = jacobian.product(p, q) / 2;
  }
  Gram gram(107);
  gram.add_matrix(half.data(), kStride);
  gram.add_matrix(half.data(), kStride);
  gram.finish(alone);
  expect_solves(jacobian, gram, cholesky, alone);
}

TEST(GramTest, StoresLittleMoreThanOneTriangle) {
  const double triangle = 6000.0 * 6001 / 2 * sizeof(double);
  EXPECT_GT(Gram::bytes(6000), triangle);
  EXPECT_LT(Gram::bytes(6000), 1.15 * triangle);
}

}  // namespace
}  // namespace nlpinn::dense
