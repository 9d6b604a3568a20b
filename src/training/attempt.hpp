#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "balance.hpp"
#include "nlpinn/training/trainer.hpp"
#include "sampler.hpp"
#include "training/unknown_track.hpp"

namespace nlpinn::training {

/// What the attempts of a run share. All of it must outlive them.
struct Workshop {
  const Setup& setup;
  const Context& context;
  const Collective& ranks;
  residual::Hardware hardware;
  residual::Seconds& seconds;

  /// For one in each thread, and its factor.
  [[nodiscard]] bool has_room_for_gram(std::int64_t parameters) const {
    return (hardware.threads + 1) * dense::Gram::bytes(parameters) < context.memory_bytes / 2;
  }
};

/// The multiplications of a step, counted so that they are roughly proportional to its time.
struct StepCost {
  double shared = 0;
  double sweep = 0;  ///< the residuals alone
  double reduced_bytes = 0;
};
StepCost step_cost(const Setup& setup, const Design& design, const std::vector<residual::Stencil>& stencils,
                   const std::vector<std::int64_t>& counts, problem::Optimizer optimizer);

/// One network on its way from one start: its optimisers, its points, and its growth. All is collective.
class Attempt {
 public:
  /// Attempts with different labels draw different random numbers.
  Attempt(const Workshop& workshop, const Design& design, int label);
  Attempt(const Workshop& workshop, const Arrays& state);
  [[nodiscard]] Arrays save() const;

  /// Returns whether it has just validated itself.
  bool step();
  /// Measures the residual on points that it does not train on.
  void validate();

  /// Whether it trains on the whole problem yet, and not on a shorter time or with lighter equations.
  [[nodiscard]] bool is_warm() const;
  [[nodiscard]] bool is_finished() const {
    return stage_ == std::ssize(workshop_.setup.settings.method.stages);
  }
  /// Whether it has stopped improving, and cannot grow.
  [[nodiscard]] bool is_exhausted() const { return exhausted_; }
  [[nodiscard]] problem::Optimizer optimizer() const;

  [[nodiscard]] std::int64_t iterations() const { return iteration_; }
  [[nodiscard]] double loss() const { return loss_; }
  [[nodiscard]] double residual() const { return residual_; }
  /// The factor by which the least residual fell in the last few validations; infinite if it has had too few.
  [[nodiscard]] double recent_gain(std::size_t validations) const;
  [[nodiscard]] double span() const { return design_.span; }
  /// In floating-point operations, or their like.
  [[nodiscard]] double last_step_cost() const { return cost_; }
  [[nodiscard]] const std::vector<double>& mean_squares() const { return mean_squares_; }
  [[nodiscard]] const Design& design() const { return design_; }
  [[nodiscard]] const Balance& balance() const { return *balance_; }
  [[nodiscard]] std::vector<double> weights() const;
  [[nodiscard]] PointCounts points() const { return points_; }
  /// With the parameters of the last validation.
  [[nodiscard]] const residual::Model& model() const { return model_; }
  /// The same parameters, with the unknowns averaged over the latest draws if the residual bears that.
  [[nodiscard]] std::vector<double> steady_parameters();

 private:
  static void visit(auto& self, const auto& archive);

  void build();
  void load_validation_points();
  void draw_points();
  void start_stage();
  optimize::StepResult optimise();
  void plan_ahead();
  void grow();
  void change_to(const Design& next);
  /// Whether a finer quadrature finds a clearly larger residual.
  bool needs_more_nodes();
  [[nodiscard]] PointCounts validation_points() const;
  /// On the points of the last validation.
  [[nodiscard]] double fresh_loss() const;
  [[nodiscard]] bool is_slow() const;
  [[nodiscard]] Random random(int purpose) const;
  [[nodiscard]] double ramp() const;
  [[nodiscard]] std::int64_t most_observations() const;

  const Workshop& workshop_;
  Design design_;
  int label_ = 0;
  std::int64_t iteration_ = 0;
  std::int64_t stage_ = 0;
  std::int64_t stage_start_ = 0;
  std::int64_t span_start_ = 0;
  double loss_ = 0;
  int failures_ = 0;  ///< steps in a row with a loss that is not finite
  double residual_ = 0;
  double nodes_checked_at_ = HUGE_VAL;  ///< the residual then
  bool exhausted_ = false;
  std::vector<double> mean_squares_;
  std::vector<double> trend_;  ///< the residuals since the last change of network or span
  double overfit_ = 0;         ///< a running mean of log(fresh loss / training loss)

  /// The points are a function of these, so a checkpoint need not hold them.
  std::int64_t drawn_at_ = -1;
  std::vector<double> drawn_for_;
  UnknownTrack track_;

  residual::Model model_;
  at::Tensor x_;
  residual::Terms terms_;
  PointCounts points_;
  double cost_ = 0;
  std::optional<Balance> balance_;
  std::unique_ptr<residual::System> training_;
  std::unique_ptr<residual::System> validation_;
  std::unique_ptr<optimize::Optimizer> optimizer_;
};

void visit_design(auto& design, const auto& archive, const std::string& name) {
  archive(name + ".first_activation", design.first_activation);
  archive(name + ".span", design.span);
  archive(name + ".ramp", design.ramp);
  archive(name + ".activation", design.activation);
  archive(name + ".frequency", design.frequency);
  archive(name + ".built_in", design.built_in);
  archive(name + ".depth", design.depth);
  archive(name + ".width", design.width);
  archive(name + ".level", design.level);
  archive(name + ".density", design.density);
}

}  // namespace nlpinn::training
