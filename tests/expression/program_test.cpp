#include "nlpinn/expression/program.hpp"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "expression/random_expression.hpp"
#include "nlpinn/expression/tape.hpp"
#include "nlpinn/expression/transform.hpp"
#include "support/each_vector_target.hpp"

namespace nlpinn::expression {
namespace {

using Columns = std::vector<std::vector<double>>;

Columns run(Program& program, const Columns& inputs, std::size_t outputs, int first, int count) {
  Columns results(outputs, std::vector<double>(count));
  std::vector<const double*> from;
  std::vector<double*> to;
  for (const auto& column : inputs) from.push_back(column.data() + first);
  for (auto& column : results) to.push_back(column.data());
  program.run(from, to, count);
  return results;
}

using ProgramOnTarget = EachVectorTarget;

INSTANTIATE_TEST_SUITE_P(All, ProgramOnTarget, testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& target) { return hwy::TargetName(target.param); });

TEST_P(ProgramOnTarget, AgreesWithEvaluateWhereverAPointIsInTheBatch) {
  constexpr int kCount = 275;
  const std::vector<double> unknowns{0.4, -0.7};
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    Graph graph;
    const std::vector<Id> inputs{graph.input(0), graph.input(1), graph.input(2)};
    RandomExpressions random(graph, seed, {inputs[0], graph.unknown(0), inputs[1], graph.unknown(1)});
    std::vector<Id> outputs{random.grow(3), random.grow(40), inputs[1], graph.constant(3), graph.unknown(1)};
    outputs.push_back(outputs[1]);
    for (const auto& [leaf, slope] : partial_derivatives(graph, outputs[1])) outputs.push_back(slope);
    Columns columns(inputs.size(), std::vector<double>(kCount));
    for (auto& column : columns) std::ranges::generate(column, [&] { return random.uniform(); });

    Program program(graph, inputs, outputs);
    program.set_unknowns(unknowns);
    const Columns whole = run(program, columns, outputs.size(), 0, kCount);
    for (int i = 0; i < kCount; i += 17) {
      const auto expected = evaluate(graph, outputs, [&](Id id) {
        return graph[id].op == Op::kUnknown ? unknowns[graph[id].index] : columns[graph[id].index][i];
      });
      for (std::size_t k = 0; k < outputs.size(); ++k) {
        ASSERT_NEAR(whole[k][i], expected[k], 1e-12 * (1 + std::abs(expected[k]))) << "seed " << seed;
      }
    }
    for (const int count : {1, 8, 13, 64}) {
      const Columns part = run(program, columns, outputs.size(), 3, count);
      for (std::size_t k = 0; k < outputs.size(); ++k) {
        ASSERT_TRUE(std::equal(part[k].begin(), part[k].end(), whole[k].begin() + 3)) << "seed " << seed;
      }
    }
  }
}

TEST_P(ProgramOnTarget, FunctionsAreAccurateOverTheWholeRange) {
  using Limits = std::numeric_limits<double>;
  std::vector<double> sizes{0,
                            Limits::denorm_min(),
                            Limits::min(),
                            1e-200,
                            1e-30,
                            0.5,
                            1,
                            2,
                            3,
                            8,
                            699,
                            709.7,
                            720,
                            800,
                            38999,
                            1e5,
                            1e30,
                            Limits::max(),
                            Limits::infinity(),
                            Limits::quiet_NaN()};
  const Random random(1);
  for (int k = 1; k <= 40; ++k) {
    sizes.push_back(std::exp(3 * random.normal(k)));
    sizes.push_back(k % 2 == 0 ? k * k * k * std::numbers::pi / 4 : std::exp(-20 * random.normal(k)));
  }
  Columns columns(2);
  for (const double a : sizes) {
    for (const double b : sizes) {
      columns[0].insert(columns[0].end(), {a, a, -a, -a});
      columns[1].insert(columns[1].end(), {b, -b, b, -b});
    }
  }
  for (const Op op : {Op::kPower, Op::kMin, Op::kMax, Op::kSin, Op::kCos, Op::kExp, Op::kLog, Op::kSqrt,
                      Op::kSinh, Op::kCosh, Op::kTanh, Op::kSech, Op::kAbs, Op::kStep}) {
    Graph graph;
    const std::vector<Id> inputs{graph.input(0), graph.input(1)};
    const bool binary = op == Op::kPower || op == Op::kMin || op == Op::kMax;
    const Id output = binary ? graph.apply(op, inputs[0], inputs[1]) : graph.apply(op, inputs[0]);
    Program program(graph, inputs, std::span(&output, 1));
    const auto values = run(program, columns, 1, 0, static_cast<int>(columns[0].size())).front();
    for (std::size_t i = 0; i < values.size(); ++i) {
      const std::array args{columns[0][i], columns[1][i]};
      const double exact = compute(op, 0, std::span(args).first(binary ? 2 : 1));
      // Without fused multiply-add, a sine is good only in absolute terms near its zeros.
      const double floor = op == Op::kSin || op == Op::kCos ? 1e-25 * std::abs(args[0]) : 0;
      const double tolerance = (6 * Limits::epsilon() * std::abs(exact)) + floor + Limits::denorm_min();
      const bool agrees = std::isfinite(exact)
                              ? std::abs(values[i] - exact) <= tolerance
                              : values[i] == exact || (std::isnan(exact) && std::isnan(values[i]));
      ASSERT_TRUE(agrees) << "op " << static_cast<int>(op) << " of " << args[0] << ", " << args[1]
                          << " is off by " << (values[i] / exact) - 1;
    }
  }
}

TEST(Program, TakesInnerNodesAsInputsAndCopiesOwnTheirState) {
  Graph graph;
  const Id inner = graph.apply(Op::kSin, graph.variable(0));
  const Id output = graph.apply(Op::kAbs, graph.multiply(inner, graph.unknown(0)));
  auto original = std::make_unique<Program>(graph, std::span(&inner, 1), std::span(&output, 1));
  original->set_unknowns(std::array{-2.0});
  EXPECT_EQ(run(*original, {{5}}, 1, 0, 1), Columns{{10}});
  Program copy = *original;
  original->set_unknowns(std::array{3.0});
  EXPECT_EQ(run(*original, {{5}}, 1, 0, 1), Columns{{15}});
  original.reset();
  EXPECT_EQ(run(copy, {{7}}, 1, 0, 1), Columns{{14}});
  EXPECT_THROW(Program(graph, {}, std::span(&output, 1)), std::logic_error);
}

TEST(Tape, ALongWeightedSumTakesOneInstructionATermAndOneRegister) {
  Graph graph;
  std::vector<Id> inputs;
  Id sum = graph.constant(0);
  for (int k = 0; k < 50'000; ++k) {
    inputs.push_back(graph.input(k));
    sum = graph.add(sum, graph.scale(k + 2, inputs.back()));
  }
  const Tape tape(graph, inputs, std::span(&sum, 1));
  EXPECT_EQ(tape.body.size(), inputs.size());
  EXPECT_EQ(tape.register_count, 1);
}

}  // namespace
}  // namespace nlpinn::expression
