#include "nlpinn/residual/system.hpp"

#include <ATen/Parallel.h>
#include <ATen/TensorOperators.h>
#include <ATen/ops/stack.h>
#include <gtest/gtest.h>
#include <torch/csrc/autograd/autograd.h>

#include <array>
#include <cmath>

#include "nlpinn/expression/transform.hpp"
#include "nlpinn/optimize/tensors.hpp"
#include "residual/random_model.hpp"
#include "residual/tensor_program.hpp"
#include "support/make_problem.hpp"
#include "support/relative_error.hpp"
#include "support/thread_ranks.hpp"

namespace nlpinn::residual {
namespace {

using expression::Op;
using testing::make_problem;

at::Tensor tensor(const std::vector<double>& values) { return optimize::to_tensor(values, at::kCPU); }

/// A loss, with `points` stencils in each term.
struct Example {
  Model model;
  Terms terms;
  std::int64_t points = 0;
};

Example make_example(problem::Problem problem, std::int64_t points,
                     const problem::Discretization& rule = {}) {
  const Ansatz ansatz = full_ansatz(problem);
  return {random_model(problem, ansatz), make_terms(problem, ansatz, {.discretization = rule, .jumps = {}}),
          points};
}

const testing::ProblemTexts kNonlocalNls{
    .domain = {{"x", "-1", "3"}, {"t", "0", "0.5"}},
    .fields = {{"q", "complex(x, t)"}},
    .equations = {"i*q_t + q_xx + 2*q^2*conj(q(2 - x, t)) = 0"},
    .conditions = {"q = exp(i*x)*sech(x) at t = 0", "q = x + i*t on boundary"}};

Example reflected() { return make_example(make_problem(kNonlocalNls), 45); }

Example unknown_order() {
  return make_example(
      make_problem({.equations = {"caputo(u, a) = k*u_xx - u^3 + x*t^a/gamma(1 + a)"},
                    .conditions = {"u = k*x at t = 0", "u_x + u = 1 on boundary", "a + k = 2"},
                    .unknowns = {{"a", "0.6"}, {"k", "1", "0"}}}),
      19);
}

Example time_line() {
  return make_example(
      make_problem({.equations = {"caputo(u, 0.4) = u_xx + u^2 + mittag_leffler(0.4, 1, -x - t)"},
                    .conditions = {"u = sin(pi*x) at t = 0", "u = 0 on boundary"}}),
      18, {.scheme = problem::TimeScheme::kPqi, .steps = 5});
}

Example observed() {
  problem::Language language(testing::make_source({.equations = {"u_t = k*u_xx"}, .unknowns = {{"k", "1"}}}));
  const Id value = language.expression({"u"}).real;
  const Id flux = language.expression({"-k*u_x"}).real;
  language.problem().observations = {{"rod", {}, {{"u", value, {}, {}}, {"flux", flux, {}, {}}}}};
  return make_example(language.finish(), 21);
}

/// With uneven weights, and a third of the observations missing.
Sample sample_of(const Example& example, const Term& term, Range range) {
  Sample sample{even_points(term.table ? Box{{0, 1}, {0, 1}} : term.box, range, Random(1)), {}};
  sample.columns.resize(sample.columns.size() + data_inputs(example.terms, term));
  for (auto k = range.first; k < range.second; ++k) {
    sample.weights.push_back((0.5 + Random(2).uniform(k)) / std::sqrt(example.points));
    for (std::size_t c = example.model.axes; c < sample.columns.size(); ++c) {
      sample.columns[c].push_back((k + (c / 2)) % 3 == 0 ? 0 : Random(c).uniform(k));
    }
  }
  return sample;
}

/// Weights that differ from group to group. The last group has none, if `skip_last`.
std::vector<double> group_weights(const Example& example, bool skip_last = false) {
  std::vector<double> weights(example.terms.groups.size());
  for (std::size_t k = 0; k < weights.size(); ++k) weights[k] = 0.5 + k;
  if (skip_last) weights.back() = 0;
  return weights;
}

struct Loaded {
  Loaded(const Example& example, const Hardware& hardware, const Collective& ranks)
      : system(example.terms, example.model, Derivatives::kJacobian, hardware, ranks, seconds) {
    at::set_num_threads(1);
    for (std::size_t k = 0; k < example.terms.terms.size(); ++k) {
      system.load(k, sample_of(example, example.terms.terms[k], ranks.share(example.points)));
    }
    system.set_weights(group_weights(example));
  }

  Seconds seconds;
  System system;
};

/// All that a system computes, by name.
using Results = std::map<std::string, at::Tensor>;

/// Those of the last rank.
Results compute_all(const Example& example, const Hardware& hardware, int rank_count = 1) {
  Results last;
  run_on_ranks(rank_count, [&](const Collective& ranks) {
    Loaded loaded(example, hardware, ranks);
    System& system = loaded.system;
    const at::Tensor x = tensor(example.model.parameters);
    const auto [loss, gradient] = system.evaluate(x);
    const at::Tensor residuals = system.residuals(x);
    Results results{{"loss", tensor({loss, system.dot(residuals, residuals)})},
                    {"gradient", gradient},
                    {"mean squares", tensor(system.mean_squares(x))},
                    {"pull back", system.pull_back(x, residuals.sin())}};
    results["diagonal"] = system.form_gram(x);
    results["pull back after the Gram matrix"] = system.pull_back(x, residuals.sin());
    ASSERT_TRUE(system.factor(results["diagonal"].mean().expand_as(x) * 0.01));
    results["solution"] = system.solve(x);
    if (ranks.size() == 1) results["residuals"] = residuals;
    system.set_weights(group_weights(example, true));
    results["gradient without a group"] = system.evaluate(x).gradient;
    results["pull back without a group"] = system.pull_back(x, residuals);
    if (ranks.rank() + 1 == ranks.size()) last = results;
  });
  return last;
}

void expect_near(const Results& actual, const Results& expected, double tolerance = 1e-11) {
  ASSERT_FALSE(actual.empty());
  for (const auto& [name, values] : actual)
    EXPECT_LT(relative_error(values, expected.at(name)), tolerance) << name;
}

const Hardware kTensors{.engine = problem::Engine::kTensors};

class EachExample : public ::testing::TestWithParam<Example (*)()> {};

constexpr std::array kExampleNames{"Reflected", "UnknownOrder", "TimeLine", "Observed"};

INSTANTIATE_TEST_SUITE_P(System, EachExample,
                         ::testing::Values(reflected, unknown_order, time_line, observed),
                         [](const auto& given) { return kExampleNames[given.index]; });

TEST_P(EachExample, IsTheSameOnAnyRanksAndThreads) {
  const Example example = GetParam()();
  const Results serial = compute_all(example, {});
  for (const auto& [ranks, threads] : {std::pair{1, 2}, {2, 1}, {3, 1}, {3, 2}}) {
    SCOPED_TRACE(::testing::Message() << ranks << " ranks of " << threads << " threads");
    expect_near(compute_all(example, {.threads = threads}, ranks), serial);
  }
}

TEST_P(EachExample, IsTheSameOnTensorsAsOnTiles) {
  const Example example = GetParam()();
  const Results tiles = compute_all(example, {});
  expect_near(compute_all(example, kTensors), tiles);
  expect_near(compute_all(example, kTensors, 2), tiles);
}

// Tensors on the meta device have no values, so reading one back throws, as does mixing in one from the host.
TEST_P(EachExample, StaysOnItsDevice) {
  const Example example = GetParam()();
  const Collective alone;
  Loaded loaded(example, {}, alone);
  const auto& stencils = loaded.system.stencils();
  const auto engine =
      make_tensor_engine(stencils, example.model.architecture, Precision::kFloat32, at::kMeta);
  Scales scales;
  for (std::size_t k = 0; k < stencils.size(); ++k) {
    engine->load(k, sample_of(example, example.terms.terms[k], {0, example.points}));
    scales.emplace_back(stencils[k].residuals.size(), 1);
  }
  const at::Tensor x = tensor(example.model.parameters).to(at::kMeta);
  EXPECT_TRUE(engine->evaluate(x, scales).is_meta());
  EXPECT_TRUE(engine->pull_back(x, scales, engine->residuals(x, scales)).is_meta());
}

TEST_P(EachExample, IsCloseInSinglePrecision) {
  const Example example = GetParam()();
  const Results exact = compute_all(example, {});
  for (const auto engine : {problem::Engine::kTiles, problem::Engine::kTensors}) {
    const Results single = compute_all(example, {.engine = engine, .precision = Precision::kFloat32});
    expect_near(single, exact, 1e-3);
    EXPECT_GT(relative_error(single.at("gradient"), exact.at("gradient")), 1e-10);
  }
}

TEST_P(EachExample, HasTheDerivativesOfItsResiduals) {
  const Example example = GetParam()();
  const Collective alone;
  Loaded loaded(example, {}, alone);
  System& system = loaded.system;
  const at::Tensor x = tensor(example.model.parameters);
  Tensors columns;
  for (const at::Tensor& step : x.new_full({x.numel()}, 1e-5).diag().unbind()) {
    columns.push_back((system.residuals(x + step) - system.residuals(x - step)) / 2e-5);
  }
  const at::Tensor transposed = at::stack(columns);
  const at::Tensor gram = transposed.mm(transposed.t());
  EXPECT_LT(relative_error(system.evaluate(x).gradient, 2 * transposed.mv(system.residuals(x))), 1e-7);
  EXPECT_LT(relative_error(system.form_gram(x), gram.diag()), 1e-7);
  ASSERT_TRUE(system.factor(gram.diag().mean().expand_as(x)));
  EXPECT_LT(relative_error(system.solve(gram.mv(x) + (gram.diag().mean() * x)), x), 1e-6);
}

TEST(System, AllowsARankWithoutPoints) {
  const Example example = make_example(make_problem(kNonlocalNls), 2);
  const Results serial = compute_all(example, {});
  expect_near(compute_all(example, {.threads = 2}, 3), serial);
  expect_near(compute_all(example, kTensors, 3), serial);
}

TEST(System, ForgetsItsJacobianWithItsPoints) {
  const Example example = reflected();
  const Collective alone;
  Loaded loaded(example, {}, alone);
  System& system = loaded.system;
  const at::Tensor x = tensor(example.model.parameters);
  system.form_gram(x);
  system.load(0, sample_of(example, example.terms.terms[0], {100, 100 + example.points}));
  EXPECT_LT(relative_error(2 * system.pull_back(x, system.residuals(x)), system.evaluate(x).gradient), 1e-12);
}

TEST(System, PullsBackAfterAJacobianTooLargeToKeep) {
  Example example = reflected();
  example.points = static_cast<std::int64_t>(kJacobianBytes) / 16 / std::ssize(example.model.parameters) + 1;
  const Collective alone;
  Loaded loaded(example, {}, alone);
  System& system = loaded.system;
  const at::Tensor x = tensor(example.model.parameters);
  const at::Tensor residuals = system.residuals(x);
  const at::Tensor gradient = system.evaluate(x).gradient;
  system.form_gram(x);
  EXPECT_LT(relative_error(2 * system.pull_back(x, residuals), gradient), 1e-11);
  EXPECT_LT(relative_error(system.pull_back(x, 2 * residuals), gradient), 1e-11);
}

// The sample overflows the cache of one rank, and not of two. It also fills many chunks.
TEST(System, IsTheSameWithoutTheCacheOfFixedValues) {
  std::string equation = "u = mittag_leffler(1, 1, x)";
  for (int k = 2; k < 150; ++k) equation += " + u*(x + " + std::to_string(k) + "*t)";
  auto problem = make_problem({.equations = {equation}, .conditions = {"u_x = 0 at x = 0"}});
  Example example = make_example(problem, 0);
  example.model = random_model(problem, plain_ansatz(problem), 2);
  const auto rows =
      compile(example.terms.graph, example.terms.terms[0].residuals, 0, example.model, Derivatives::kJacobian)
          .fixed.size();
  ASSERT_GT(rows, 100);
  example.points = std::llround(1.1 * kCacheBytes / static_cast<double>(rows * sizeof(double)));
  const Results uncached = compute_all(example, {});
  expect_near(compute_all(example, {}, 2), uncached);
  expect_near(compute_all(example, kTensors), uncached);
}

TEST(TensorProgram, ComputesEachOperationAsTheGraphDefinesIt) {
  expression::Graph graph;
  const std::vector inputs{graph.input(0), graph.input(1)};
  const Columns values{{0.3, 0.9, -0.4, -1.7, 2.5, 0.7, NAN}, {0.8, -2, 0.5, 0.1, -0.6, 0.7, 1}};
  const double unknown = 0.45;
  std::vector<Id> outputs{inputs[0], graph.constant(2)};
  for (const auto& [a, b] :
       {std::pair{inputs[0], inputs[1]}, {graph.unknown(0), inputs[1]}, {inputs[0], graph.constant(0.7)}}) {
    for (const Op op :
         {Op::kAdd, Op::kSubtract, Op::kMultiply, Op::kDivide, Op::kPower, Op::kMin, Op::kMax, Op::kAtan2}) {
      outputs.push_back(graph.apply(op, a, b));
    }
    for (const Op op : {Op::kNegate, Op::kSin, Op::kCos, Op::kTan, Op::kExp, Op::kLog, Op::kSqrt, Op::kSinh,
                        Op::kCosh, Op::kTanh, Op::kSech, Op::kAbs, Op::kErf, Op::kErfc, Op::kGamma}) {
      outputs.push_back(graph.apply(op, a));
    }
    outputs.push_back(graph.apply(Op::kStep, graph.subtract(a, b)));
    outputs.push_back(graph.add(graph.multiply(a, graph.apply(Op::kSin, b)), a));
    outputs.push_back(graph.subtract(graph.multiply(a, graph.apply(Op::kCos, b)), a));
    outputs.push_back(graph.subtract(a, graph.multiply(a, graph.apply(Op::kExp, b))));
    for (int order = 0; order < 3; ++order) {
      outputs.push_back(graph.make({.op = Op::kPolygamma, .index = order, .args = {a}}));
      outputs.push_back(graph.make(
          {.op = Op::kMittagLeffler, .index = order, .args = {graph.constant(0.6), graph.constant(1), a}}));
    }
    expression::Node series{.op = Op::kChebyshev, .args = {graph.apply(Op::kSin, a)}};
    for (int k = 1; k < 20; ++k) series.args.push_back(graph.constant(1.0 / k));
    outputs.push_back(graph.make(series));
  }

  TensorProgram program(graph, inputs, outputs, at::kCPU);
  program.set_unknowns(tensor({unknown}));
  const at::Tensor actual =
      at::stack(program.run({tensor(values[0]), tensor(values[1])}, std::ssize(values[0])), 1);
  for (std::size_t point = 0; point < values[0].size(); ++point) {
    const auto expected = evaluate(graph, outputs, [&](Id leaf) {
      return graph[leaf].op == Op::kUnknown ? unknown : values[graph[leaf].index][point];
    });
    const auto found = optimize::to_vector(actual[point]);
    for (std::size_t k = 0; k < outputs.size(); ++k) {
      if (std::isnan(expected[k]) && std::isnan(found[k])) continue;
      EXPECT_NEAR(found[k], expected[k], 1e-13 * (1 + std::abs(expected[k])))
          << "operation " << static_cast<int>(graph[outputs[k]].op) << " at point " << point;
    }
  }
}

/// The loss of PTS-PINN for kNonlocalNls, by nested autograd. The network's outputs are the two parts of q,
/// then those of v, which stands for q(2 - x, t).
class PtsLoss {
 public:
  explicit PtsLoss(const Model& model) : shape_(model.architecture), parameters_(tensor(model.parameters)) {
    parameters_.requires_grad_();
  }

  [[nodiscard]] optimize::Evaluation operator()(const Columns& interior, const Columns& faces) const {
    const at::Tensor loss =
        equation_and_symmetry(tensor(interior[0]).requires_grad_(), tensor(interior[1]).requires_grad_()) +
        data(tensor(faces[0]), tensor(faces[1]));
    return {loss.item<double>(), derivative(loss, parameters_).detach()};
  }

 private:
  static at::Tensor derivative(const at::Tensor& of, const at::Tensor& by) {
    return torch::autograd::grad({of.sum()}, {by}, {}, true, true)[0];
  }
  static at::Tensor mean_square(const at::Tensor& real, const at::Tensor& imaginary) {
    return (real.square() + imaginary.square()).mean();
  }

  [[nodiscard]] Tensors network(const at::Tensor& x, const at::Tensor& t) const {
    at::Tensor h = at::stack({(x - 1) / 2, (4 * t) - 1});
    for (int layer = 0; layer <= shape_.depth; ++layer) {
      const int units = shape_.fan_out(layer);
      const auto biases = shape_.bias_offset(layer);
      h = parameters_.slice(0, shape_.weight_offset(layer), biases).view({units, -1}).mm(h) +
          parameters_.narrow(0, biases, units).unsqueeze(1);
      if (layer < shape_.depth) h = h.tanh();
    }
    return h.unbind();
  }

  [[nodiscard]] at::Tensor equation_and_symmetry(const at::Tensor& x, const at::Tensor& t) const {
    const Tensors here = network(x, t);
    const Tensors mirrored = network(2 - x, t);
    const at::Tensor &a = here[0], &b = here[1], &c = here[2], &d = here[3];
    // q^2 conj(v) = (p + i r)(c - i d)
    const at::Tensor p = (a * a) - (b * b);
    const at::Tensor r = 2 * a * b;
    return mean_square(derivative(derivative(a, x), x) - derivative(b, t) + (2 * ((p * c) + (r * d))),
                       derivative(derivative(b, x), x) + derivative(a, t) + (2 * ((r * c) - (p * d)))) +
           mean_square(a - mirrored[2], b - mirrored[3]);
  }

  [[nodiscard]] at::Tensor data(const at::Tensor& x, const at::Tensor& t) const {
    const at::Tensor real = (x.cos() / x.cosh()).where(t.eq(0), x);
    const at::Tensor imaginary = (x.sin() / x.cosh()).where(t.eq(0), t);
    const Tensors here = network(x, t);
    const Tensors mirrored = network(2 - x, t);
    return mean_square(here[0] - real, here[1] - imaginary) +
           mean_square(mirrored[2] - real, mirrored[3] - imaginary);
  }

  network::Architecture shape_;
  at::Tensor parameters_;
};

TEST(PenaltyForm, IsTheLossOfPtsPinn) {
  const auto problem = make_problem(kNonlocalNls);
  Ansatz ansatz = plain_ansatz(problem);
  ansatz.mirrors = find_mirrors(problem);
  const Model model = random_model(problem, ansatz);
  ASSERT_EQ(model.architecture.outputs, 4);
  const Terms terms =
      make_terms(problem, ansatz, {.discretization = {}, .jumps = {}, .pool_conditions = true});

  for (const Hardware& hardware : {Hardware{}, kTensors}) {
    const Collective alone;
    Seconds seconds;
    System system(terms, model, Derivatives::kGradient, hardware, alone, seconds);
    Columns interior(2);
    Columns faces(2);
    for (std::size_t k = 0; k < terms.terms.size(); ++k) {
      const Term& term = terms.terms[k];
      const int count = term.interior ? 50 : 10;
      const Columns points = latin_hypercube(term.box, {0, count}, count, Random(k));
      system.load(k, {points, std::vector<double>(count, 1 / std::sqrt(count))});
      for (const int axis : {0, 1}) {
        std::ranges::copy(points[axis], std::back_inserter((term.interior ? interior : faces)[axis]));
      }
    }
    const auto actual = system.evaluate(tensor(model.parameters));
    const auto expected = PtsLoss(model)(interior, faces);
    EXPECT_NEAR(actual.loss, expected.loss, 1e-13 * expected.loss);
    EXPECT_LT(relative_error(actual.gradient, expected.gradient), 1e-13);
  }
}

}  // namespace
}  // namespace nlpinn::residual
