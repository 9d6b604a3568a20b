// Expressions on one core: tapes in the cache and from memory, special functions, and the cost of building.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "machine.hpp"
#include "nlpinn/calculus/mittag_leffler.hpp"
#include "nlpinn/expression/program.hpp"
#include "nlpinn/expression/tape.hpp"
#include "nlpinn/expression/transform.hpp"
#include "nlpinn/problem/discretize.hpp"
#include "nlpinn/random.hpp"

namespace nlpinn::expression {
namespace {

using benchmark::Counter;

struct Workload {
  Graph graph;
  std::vector<Id> inputs;
  std::vector<Id> outputs;
};

Counter seconds_each(double items) { return {items, Counter::kIsIterationInvariantRate | Counter::kInvert}; }

/// The residual of the time-fractional Allen-Cahn equation, and its derivative by each read. With a time
/// scheme, the sum of the squares of those of a whole time line.
Workload allen_cahn(int steps) {
  Workload work;
  Graph& g = work.graph;
  const Id x = g.variable(0);
  const int sigma = g.new_bound_variable();
  Id total = g.constant(0);
  for (int n = std::min(steps, 1); n <= steps; ++n) {
    const Id t = steps == 0 ? g.variable(1) : g.constant(n);
    const Id past = g.read(0, {}, std::array{x, g.multiply(t, g.variable(sigma))});
    const Id memory = g.make({.op = Op::kCaputo, .index = sigma, .args = {past, g.constant(0.6)}});
    const Id u = g.read(0, {}, std::array{x, t});
    const Id local = g.subtract(g.subtract(g.power(u, g.constant(3)), u), g.read(0, {2}, std::array{x, t}));
    const Id equation = g.add(g.multiply(g.input(0), memory), local);
    const auto scheme = steps == 0 ? problem::TimeScheme::kQuadrature : problem::TimeScheme::kPqi;
    const Id sum = problem::discretize(g, std::array{equation}, {.scheme = scheme, .steps = n}).front();
    const Id residual =
        rewrite(g, std::array{sum}, kOnReads, [&](Id id) {
          if (steps == 0 || g[id].op != Op::kRead) return id;
          return g.input(1 + (2 * std::lround(g[g[id].args[1]].value)) + (g[id].orders[0] / 2));
        }).front();
    total = steps == 0 ? residual : g.add(total, g.multiply(residual, residual));
  }
  work.inputs = {g.input(0)};
  work.outputs = {total};
  for (const auto& [leaf, slope] : partial_derivatives(g, total)) {
    if (leaf == work.inputs.front()) continue;
    work.inputs.push_back(leaf);
    work.outputs.push_back(slope);
  }
  return work;
}

void run(benchmark::State& state, const Workload& work, int count) {
  std::vector<double> values((work.inputs.size() + work.outputs.size()) * count);
  for (std::size_t k = 0; k < values.size(); ++k) values[k] = 3 * Random(0).uniform(k);
  std::vector<const double*> inputs(work.inputs.size());
  std::vector<double*> outputs(work.outputs.size());
  for (std::size_t k = 0; k < inputs.size(); ++k) inputs[k] = &values[k * count];
  for (std::size_t k = 0; k < outputs.size(); ++k) outputs[k] = &values[(inputs.size() + k) * count];
  Program program(work.graph, work.inputs, work.outputs);
  for ([[maybe_unused]] auto iteration : state) program.run(inputs, outputs, count);

  const auto instructions = static_cast<double>(Tape(work.graph, work.inputs, work.outputs).body.size());
  state.counters["instructions"] = instructions;
  state.counters["point_instruction"] = seconds_each(instructions * count);
}

void residual_tape(benchmark::State& state) { run(state, allen_cahn(state.range(0)), state.range(1)); }
BENCHMARK(residual_tape)->ArgNames({"steps", "points"})->ArgsProduct({{0, 100}, {1, 16, 61, 64, 128, 512}});

/// Counts each input and output once, against the rate at which a core reads memory.
void residual_from_memory(benchmark::State& state) {
  constexpr int kPoints = 1'000'008;
  const Workload work = allen_cahn(0);
  run(state, work, kPoints);
  const double bytes = 8.0 * kPoints * static_cast<double>(work.inputs.size() + work.outputs.size());
  machine::report_bytes(state, bytes);
}
BENCHMARK(residual_from_memory);

void function(benchmark::State& state, Op op) {
  Workload work;
  Graph& g = work.graph;
  work.inputs = {g.input(0)};
  work.outputs = {op == Op::kPower ? g.power(g.input(0), g.constant(0.6)) : g.apply(op, g.input(0))};
  run(state, work, 512);
}
BENCHMARK_CAPTURE(function, exp, Op::kExp);
BENCHMARK_CAPTURE(function, log, Op::kLog);
BENCHMARK_CAPTURE(function, sin, Op::kSin);
BENCHMARK_CAPTURE(function, tanh, Op::kTanh);
BENCHMARK_CAPTURE(function, power, Op::kPower);
BENCHMARK_CAPTURE(function, gamma, Op::kGamma);

void mittag_leffler(benchmark::State& state, double a, double z) {
  for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(calculus::mittag_leffler(a, 1, z));
}
BENCHMARK_CAPTURE(mittag_leffler, series, 0.5, -0.7);
BENCHMARK_CAPTURE(mittag_leffler, contour, 0.5, -20);
BENCHMARK_CAPTURE(mittag_leffler, poles, 1.6, -50);

void build_residual(benchmark::State& state) {
  for ([[maybe_unused]] auto iteration : state) {
    const Workload work = allen_cahn(state.range(0));
    benchmark::DoNotOptimize(Program(work.graph, work.inputs, work.outputs));
  }
}
BENCHMARK(build_residual)->ArgName("steps")->Arg(0)->Arg(100)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace nlpinn::expression
