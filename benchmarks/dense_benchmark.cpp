// The linear algebra of the optimisers on one core, as shares of the machine's rates, with the BLAS and
// LAPACK of LibTorch beside it. The shared factorisation runs on every rank:
//
//   mpirun -n 2 PROGRAM --benchmark_filter=shared

#include <benchmark/benchmark.h>
#include <dlfcn.h>

#include <chrono>
#include <cmath>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

#include "../tests/support/function_objective.hpp"
#include "machine.hpp"
#include "nlpinn/dense/gram.hpp"
#include "nlpinn/optimize/adam.hpp"
#include "nlpinn/optimize/lbfgs.hpp"
#include "nlpinn/parallel/communicator.hpp"
#include "nlpinn/random.hpp"

namespace nlpinn {
namespace {

using Values = std::vector<double>;
using Clock = std::chrono::steady_clock;

constexpr int kRows = 1024;
constexpr int kBlockRows = 64;
constexpr double kOne = 1;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

Values random_rows(int order, int rows) {
  Values values(static_cast<std::size_t>(order) * rows);
  for (std::size_t k = 0; k < values.size(); ++k) values[k] = Random(0).normal(k);
  return values;
}

dense::Gram finished_gram(int order) {
  dense::Gram gram(order);
  gram.add_rows(random_rows(order, kBlockRows).data(), kBlockRows, kBlockRows);
  gram.finish(Collective());
  return gram;
}

Values dominant_matrix(int order) {
  Values matrix = random_rows(order, order);
  for (int i = 0; i < order; ++i) matrix[i * (order + 1)] = order;
  return matrix;
}

/// Calls a Fortran routine of whichever BLAS and LAPACK LibTorch has loaded.
template <class... Arguments>
void fortran(const char* name, Arguments*... arguments) {
  void* routine = dlsym(RTLD_DEFAULT, name);
  if (routine == nullptr) throw std::runtime_error(std::string("LibTorch has not loaded ") + name);
  reinterpret_cast<void (*)(Arguments*...)>(routine)(arguments...);
}

using machine::report;
using machine::report_flops;

/// A solve reads the triangle twice. It is compared with reading an array of that size, from cache if that
/// fits.
void report_solve(benchmark::State& state, double order) {
  const double triangle = order * order / 2 * sizeof(double);
  report(state, "bytes", 2 * triangle, machine::memory_bandwidth(triangle));
}

void gram(benchmark::State& state) {
  const int order = state.range();
  const Values block = random_rows(order, kBlockRows);
  dense::Gram sum(order);
  while (state.KeepRunning()) {
    sum.clear();
    for (int row = 0; row < kRows; row += kBlockRows) sum.add_rows(block.data(), kBlockRows, kBlockRows);
    sum.finish(Collective());
  }
  report_flops(state, kRows * (order + 1.0) * order);
}

void gram_blas(benchmark::State& state) {
  const int order = state.range();
  const Values rows = random_rows(order, kRows);
  Values sum(static_cast<std::size_t>(order) * order);
  while (state.KeepRunning()) {
    fortran("dsyrk_", "L", "T", &order, &kRows, &kOne, rows.data(), &kRows, &kOne, sum.data(), &order);
  }
  report_flops(state, kRows * (order + 1.0) * order);
}

void factor(benchmark::State& state) {
  const int order = state.range();
  const dense::Gram matrix = finished_gram(order);
  const Values damping(order, 1);
  dense::Cholesky cholesky;
  cholesky.factor(matrix, damping, Collective(), 1);
  while (state.KeepRunning()) cholesky.factor(matrix, damping, Collective(), 1);
  report_flops(state, std::pow(order, 3) / 3);
}

void factor_lapack(benchmark::State& state) {
  const int order = state.range();
  const Values matrix = dominant_matrix(order);
  Values lower = matrix;
  int status = 0;
  while (state.KeepRunning()) {
    fortran("dlacpy_", "L", &order, &order, matrix.data(), &order, lower.data(), &order);
    fortran("dpotrf_", "L", &order, lower.data(), &order, &status);
  }
  if (status != 0) state.SkipWithError("not positive definite");
  report_flops(state, std::pow(order, 3) / 3);
}

void solve(benchmark::State& state) {
  const int order = state.range();
  Values x(order, 1);
  dense::Cholesky cholesky;
  cholesky.factor(finished_gram(order), x, Collective(), 1);
  while (state.KeepRunning()) {
    x.assign(order, 1);
    cholesky.solve(x);
  }
  report_solve(state, order);
}

void solve_lapack(benchmark::State& state) {
  const int order = state.range();
  const Values lower = dominant_matrix(order);
  Values x;
  const int columns = 1;
  int status = 0;
  while (state.KeepRunning()) {
    x.assign(order, 1);
    fortran("dpotrs_", "L", &order, &columns, lower.data(), &order, x.data(), &order, &status);
  }
  report_solve(state, order);
}

/// The sum over ranks and one factorisation, by the slowest rank's clock. The second argument counts threads.
void shared(benchmark::State& state) {
  const auto ranks = parallel::Communicator::world();
  const int order = state.range(0);
  const Values block = random_rows(order, kBlockRows);
  const Values damping(order, 1);
  dense::Gram sum(order);
  dense::Cholesky cholesky;
  double finish_seconds = 0;
  const auto step = [&] {
    sum.clear();
    sum.add_rows(block.data(), kBlockRows, kBlockRows);
    sum.flush();
    ranks.barrier();
    const auto start = Clock::now();
    sum.finish(ranks);
    finish_seconds += seconds_since(start);
    cholesky.factor(sum, damping, ranks, state.range(1));
    return ranks.max(seconds_since(start));
  };
  step();
  finish_seconds = 0;
  while (state.KeepRunning()) state.SetIterationTime(step());
  state.counters["finish_ms"] = {1e3 * finish_seconds, benchmark::Counter::kAvgIterations};
}

/// An optimiser's own time in a step, without that of the objective.
template <class Method>
void own_step(benchmark::State& state, const Method& fresh) {
  double objective_seconds = 0;
  struct TimedObjective : optimize::FunctionObjective {
    explicit TimedObjective(double& seconds) : FunctionObjective(optimize::rosenbrock), seconds(seconds) {}
    optimize::Evaluation evaluate(const at::Tensor& x) override {
      const auto start = Clock::now();
      optimize::Evaluation evaluation = FunctionObjective::evaluate(x);
      seconds += seconds_since(start);
      return evaluation;
    }
    double& seconds;
  } objective(objective_seconds);
  Method method = fresh;
  at::Tensor x = optimize::to_tensor(Values(state.range(), -1), at::kCPU);
  for (int step = 0; step < 50; ++step) method.step(objective, x);
  while (state.KeepRunning()) {
    objective_seconds = 0;
    const auto start = Clock::now();
    method.step(objective, x);
    state.SetIterationTime(seconds_since(start) - objective_seconds);
  }
}

void orders(benchmark::Benchmark* family) {
  family->ArgsProduct({{100, 401, 1000, 2500, 6000}})->Unit(benchmark::kMillisecond);
}

void parameter_counts(benchmark::Benchmark* family) {
  family->Arg(2000)->Arg(160'000)->Iterations(50)->UseManualTime()->Unit(benchmark::kMicrosecond);
}

BENCHMARK(gram)->Apply(orders);
BENCHMARK(gram_blas)->Apply(orders);
BENCHMARK(factor)->Apply(orders);
BENCHMARK(factor_lapack)->Apply(orders);
BENCHMARK(solve)->Apply(orders);
BENCHMARK(solve_lapack)->Apply(orders);
BENCHMARK(shared)
    ->ArgsProduct({{125, 250, 500, 1000, 2000}, {1, 2}})
    ->ArgNames({"order", "threads"})
    ->Iterations(10)
    ->UseManualTime()
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(own_step, adam, optimize::Adam(1e-3, 1, 1))->Apply(parameter_counts);
BENCHMARK_CAPTURE(own_step, lbfgs, optimize::Lbfgs(50))->Apply(parameter_counts);

template <class T>
void describe_rate(const std::string& name) {
  const machine::MultiplyRate& rate = machine::multiply_rate<T>();
  benchmark::AddCustomContext(name + " GFLOP/s", std::to_string(rate.flops / 1e9) + " by " + rate.source +
                                                     "; BLAS " + std::to_string(rate.blas_flops / 1e9));
}

}  // namespace
}  // namespace nlpinn

int main(int argc, char** argv) {
  const nlpinn::parallel::Session session;
  at::set_num_threads(1);
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  if (nlpinn::parallel::Communicator::world().rank() != 0) std::cout.setstate(std::ios::failbit);
  nlpinn::describe_rate<double>("float64");
  nlpinn::describe_rate<float>("float32");
  benchmark::AddCustomContext("memory GB/s", std::to_string(nlpinn::machine::memory_bandwidth() / 1e9));
  benchmark::RunSpecifiedBenchmarks();
}
