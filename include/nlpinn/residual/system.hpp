#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "nlpinn/collective.hpp"
#include "nlpinn/optimize/objective.hpp"
#include "nlpinn/residual/engine.hpp"
#include "nlpinn/residual/terms.hpp"

namespace nlpinn::residual {

struct Hardware {
  problem::Engine engine = problem::Engine::kTiles;
  at::Device device = at::kCPU;
  Precision precision = Precision::kFloat64;
  int threads = 1;
};

/// Wall time by activity.
using Seconds = std::map<std::string, double>;

/// The terms of a loss on their samples, split over ranks. Whatever takes x is collective.
class System final : public optimize::Objective {
 public:
  /// Only the model's formulas and architecture matter. The ranks and `seconds` must outlive the system.
  System(const Terms& terms, const Model& model, Derivatives derivatives, const Hardware& hardware,
         const Collective& ranks, Seconds& seconds);

  [[nodiscard]] const std::vector<Stencil>& stencils() const { return stencils_; }

  /// The squares of the weights should sum to 1 over all ranks.
  void load(std::size_t term, Sample sample);

  /// The factor on each group's mean square; all are 1 at first.
  void set_weights(const std::vector<double>& weights);
  /// Gives the answer to the next evaluate(), unless the weights are set before it.
  void anticipate(optimize::Evaluation evaluation) { anticipated_ = std::move(evaluation); }

  /// Each group's mean square, without its weight.
  std::vector<double> mean_squares(const at::Tensor& x);

  /// The sum of the squares of each of this rank's stencils' rows: [term][stencil].
  Columns stencil_squares(const at::Tensor& x);
  /// This rank's rows of one group in a vector shaped like the residuals, in order.
  [[nodiscard]] std::vector<std::pair<std::int64_t, std::int64_t>> rows_of(int group) const;

  optimize::Evaluation evaluate(const at::Tensor& x) override;
  at::Tensor residuals(const at::Tensor& x) override;
  double dot(const at::Tensor& a, const at::Tensor& b) override;
  at::Tensor pull_back(const at::Tensor& x, const at::Tensor& y) override;
  at::Tensor form_gram(const at::Tensor& x) override;
  bool factor(const at::Tensor& damping) override;
  at::Tensor solve(const at::Tensor& b) override;

 private:
  [[nodiscard]] Scales scales_for(const std::vector<double>& weights) const;
  at::Tensor sum_over_ranks(const at::Tensor& values);

  const Collective& ranks_;
  Seconds& seconds_;
  int threads_;
  std::vector<std::vector<Term::Row>> rows_;
  std::vector<Stencil> stencils_;
  std::vector<std::int64_t> sizes_;
  std::unique_ptr<Engine> engine_;
  std::vector<double> weights_;
  Scales scales_;
  optimize::Evaluation anticipated_;
  std::optional<dense::Gram> gram_;
  dense::Cholesky cholesky_;
};

/// Adds the time until the end of its scope to an activity.
class Timer {
 public:
  explicit Timer(double& total) : total_(total) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() { total_ += std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

 private:
  double& total_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// The number of data inputs of a term's stencil.
int data_inputs(const Terms& terms, const Term& term);

}  // namespace nlpinn::residual
