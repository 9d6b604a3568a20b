// The stages around the kernels, on one core, for the nonlocal NLS equation and a network of 5 x 20: drawing
// points, a whole gradient, evaluating a solution, and writing it.

#include <benchmark/benchmark.h>

#include <filesystem>
#include <vector>

#include "machine.hpp"
#include "nlpinn/optimize/tensors.hpp"
#include "nlpinn/parallel/communicator.hpp"
#include "nlpinn/problem/language.hpp"
#include "nlpinn/residual/ansatz.hpp"
#include "nlpinn/residual/points.hpp"
#include "nlpinn/residual/system.hpp"
#include "nlpinn/store/result_writer.hpp"

namespace nlpinn {
namespace {

struct Wave {
  Wave() {
    problem::Source source;
    source.domain = {{{"x"}, {"-5"}, {"5"}}, {{"t"}, {"-5"}, {"5"}}};
    source.fields = {{{"q"}, {"complex(x, t)"}}};
    source.equations = {{{"nls"}, {"i*q_t + q_xx + q^2*conj(q(-x, t))/2 = 0"}}};
    problem = problem::Language(source).finish();
    ansatz.components.resize(problem.components());
    model = make_model(problem, ansatz);
    model.architecture.depth = 5;
    model.architecture.width = 20;
    model.parameters = xavier_parameters(model.architecture, Random(0));
  }

  [[nodiscard]] residual::Columns points(std::int64_t count) const {
    return residual::even_points(residual::box_of(problem.axes), {0, count}, Random(0));
  }

  problem::Problem problem;
  residual::Ansatz ansatz;
  residual::Model model;
};

void sampling(benchmark::State& state) {
  const Wave wave;
  for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(wave.points(state.range(0)));
  machine::report_bytes(state, 16.0 * state.range(0));
}

/// With the expressions and all bookkeeping, of which only the matrix products are counted.
void loss_and_gradient(benchmark::State& state) {
  const Wave wave;
  const Collective alone;
  residual::Seconds seconds;
  residual::System system(make_terms(wave.problem, wave.ansatz, {}), wave.model,
                          residual::Derivatives::kGradient, {}, alone, seconds);
  system.load(0, {wave.points(state.range(0)), std::vector<double>(state.range(0), 1)});
  const at::Tensor x = optimize::to_tensor(wave.model.parameters, at::kCPU);
  for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(system.evaluate(x).loss);
  machine::report_flops(state, 6.0 * state.range(0) * system.stencils()[0].size() * x.numel());
}

/// What `nlpinn eval` does between reading and printing.
void evaluation(benchmark::State& state) {
  const Wave wave;
  expression::Graph graph;
  const auto here = residual::current_point(graph, 2);
  const std::vector reads{graph.read(0, {}, here), graph.read(1, {}, here)};
  residual::Probe probe(wave.model, graph, reads);
  const residual::Columns points = wave.points(state.range(0));
  for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(probe(points));
  machine::report_flops(state, 2.0 * state.range(0) * wave.model.parameters.size());
}

/// A complex field that costs nothing to evaluate, until it is on the disk.
void output(benchmark::State& state) {
  static const parallel::Session mpi;
  store::RunOutput run;
  run.record.axes = {{"x", 0, 1, state.range(0) / 10}, {"t", 0, 1, 10}};
  run.record.fields = {{"q", {0, 1}, true, 0, {}, {}}};
  run.fields = [](const residual::Columns& points) { return points; };
  const store::Study study{.input = "", .provenance = {}, .runs = 1, .load = [&](auto) { return run; }};
  const std::filesystem::path file = "stage_benchmark.h5";
  for ([[maybe_unused]] auto iteration : state) write_result(file, study, parallel::Communicator::self());
  std::filesystem::remove(file);
  machine::report_bytes(state, 16.0 * state.range(0));
}

BENCHMARK(sampling)->ArgName("points")->Arg(300)->Arg(1'000'000);
BENCHMARK(loss_and_gradient)->ArgName("points")->Arg(300)->Arg(1'000'000);
BENCHMARK(evaluation)->ArgName("points")->Arg(300)->Arg(1'000'000);
BENCHMARK(output)->ArgName("points")->Arg(300)->Arg(1'000'000)->UseRealTime();

}  // namespace
}  // namespace nlpinn
