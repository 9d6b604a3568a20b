#include "study/output.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/version.hpp>
#include <fstream>
#include <memory>
#include <sstream>

#include "nlpinn/expression/transform.hpp"
#include "nlpinn/network/tile_network.hpp"
#include "nlpinn/problem/discretize.hpp"
#include "nlpinn/store/result_writer.hpp"
#include "nlpinn/study/exact.hpp"
#include "nlpinn/study/fields.hpp"
#include "nlpinn/study/libtorch.hpp"
#include "nlpinn/version.hpp"
#include "study/resume.hpp"

namespace nlpinn::study {
namespace {

// The picture of the residual may take about half a second of one core.
constexpr double kResidualFlops = 2e10;
constexpr double kFlopsPerNode = 100;
constexpr double kFewestResidualCells = 64;

store::Evaluator evaluator(residual::Probe probe) {
  return [shared = std::make_shared<residual::Probe>(std::move(probe))](const auto& points) {
    return (*shared)(points);
  };
}

void add_residual(store::RunOutput& output, const problem::Problem& problem, const residual::Model& model,
                  int threads) {
  std::vector<problem::Id> residuals = problem.residuals({problem::Statement::Kind::kEquation});
  expression::Graph graph = problem.graph;
  try {
    residuals = problem::discretize(graph, residuals, {.level = problem::kFinestLevel});
  } catch (const expression::GraphError&) {
    return;  // Too many nodes, and so far too dear.
  }
  const std::vector<problem::Id> nodes = reachable(graph, residuals);
  double flops = 0;
  for (const problem::Id id : nodes) {
    flops += graph[id].op == expression::Op::kRead ? 4.0 * static_cast<double>(model.parameters.size())
                                                   : kFlopsPerNode;
  }
  if (residuals.empty() || flops * kFewestResidualCells > kResidualFlops) return;
  output.residual_cells = std::min(output.residual_cells, kResidualFlops / flops);
  output.residual = evaluator({model, graph, residuals, threads});
}

store::RunOutput output_of_run(const Job& job, std::int64_t index) {
  const int threads = job.plan.threads;
  store::RunOutput output;
  output.record = job.checkpoints.load(index).value().record.value();
  const auto [problem, quantities, exact] = input::restore(output.record.input, {});
  input::Case of;
  of.problem = problem;
  of.exact = exact;
  const auto model = residual::Model::load(output.record.model);
  output.fields = evaluator(probe_fields(model, problem.axes, problem.fields, threads));

  std::vector<problem::Field> exact_fields;
  for (int k = 0; k < std::ssize(problem.fields); ++k) {
    if (!has_exact(of, problem.fields[k])) continue;
    output.exact_fields.push_back(k);
    exact_fields.push_back(problem.fields[k]);
  }
  if (!exact_fields.empty()) output.exact = evaluator(probe_exact(of, exact_fields, threads));
  add_residual(output, problem, model, threads);
  return output;
}

store::Strings provenance(const Job& job, int nodes) {
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  return {{"version", version},
          {"commit", git_commit},
          {"compiler", __VERSION__},
          {"libtorch", libtorch_version()},
          {"mpi", parallel::Session::library_version()},
          {"boost", BOOST_LIB_VERSION},
          {"vector_target", network::vector_target()},
          {"nodes", std::to_string(nodes)},
          {"ranks", std::to_string(job.ranks.size())},
          {"ranks_per_run", std::to_string(job.plan.layout.ranks_per_run)},
          {"threads", std::to_string(job.plan.threads)},
          {"job_id", std::string(parallel::environment("SLURM_JOB_ID"))},
          {"overrides", fmt::format("{}", fmt::join(job.options.overrides, "\n"))},
          {"launched", fmt::format("{:%FT%TZ}", now)},
          {kFingerprintKey, to_text(fingerprint_of_study(job))}};
}

}  // namespace

Origin origin_of(const Job& job, int nodes) {
  std::ostringstream typed;
  typed << std::ifstream(job.options.input, std::ios::binary).rdbuf();
  return {.input = typed.str(), .provenance = provenance(job, nodes)};
}

void write_output(const Job& job, const Origin& origin) {
  const store::Study study{.input = origin.input,
                           .provenance = origin.provenance,
                           .runs = job.plan.runs(),
                           .load = [&](std::int64_t index) { return output_of_run(job, index); }};
  job.ranks.together([&] {
    // Listing the folder also makes NFS drop what it remembers from before other nodes wrote there.
    if (std::ssize(job.checkpoints.runs()) != study.runs) {
      throw std::runtime_error(fmt::format("{} lacks some runs. Do all nodes share its file system?",
                                           job.checkpoints.folder().string()));
    }
  });
  store::write_result(job.options.output, study, job.ranks);
}

}  // namespace nlpinn::study
