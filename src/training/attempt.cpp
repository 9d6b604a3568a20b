#include "attempt.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "archive.hpp"
#include "initialization.hpp"
#include "nlpinn/optimize/adam.hpp"
#include "nlpinn/optimize/gauss_newton.hpp"
#include "nlpinn/optimize/lbfgs.hpp"
#include "nlpinn/optimize/tensors.hpp"

namespace nlpinn::training {
namespace {

using optimize::to_tensor;
using optimize::to_vector;
using problem::Optimizer;
using residual::Derivatives;
using residual::System;

enum Purpose : std::uint8_t { kWeights, kTrainingPoints, kValidationPoints };

constexpr int kAdaptEvery = 10;
constexpr int kMostFailures = 5;
constexpr double kIterationsForEachDecade = 7.4;  ///< of the ramp
constexpr double kStepOverhead = 5e7;
constexpr double kSpanStep = 0.125;
constexpr double kSamplingShare = 0.15;  ///< of the cost of the steps, spent on choosing their points
constexpr std::int64_t kLargestGrownNetwork = 8000;

struct Periods {
  std::int64_t draw;
  std::int64_t validate;
};

Periods periods(Optimizer optimizer) {
  if (optimizer == Optimizer::kGaussNewton) return {3, 10};
  return {optimizer == Optimizer::kAdam ? 100 : 500, 100};
}

}  // namespace

StepCost step_cost(const Setup& setup, const Design& design, const std::vector<residual::Stencil>& stencils,
                   const std::vector<std::int64_t>& counts, Optimizer optimizer) {
  const auto parameters = static_cast<double>(setup.parameter_count(design));
  double sweep = 0;
  double rows = 0;
  for (std::size_t term = 0; term < stencils.size(); ++term) {
    const auto count = static_cast<double>(counts[term]);
    sweep += count * ((stencils[term].size() * ((2 * parameters) + (30.0 * design.depth * design.width))) +
                      (3.0 * static_cast<double>(stencils[term].graph.size())));
    rows += count * static_cast<double>(stencils[term].residuals.size());
  }
  if (optimizer != Optimizer::kGaussNewton) return {4 * sweep, sweep, 8 * parameters};
  return {kStepOverhead + (16 * sweep) + (parameters * parameters * (rows + parameters)), sweep,
          8 * parameters * parameters};
}

void Attempt::visit(auto& self, const auto& archive) {
  visit_design(self.design_, archive, "design");
  archive("label", self.label_);
  archive("iteration", self.iteration_);
  archive("stage", self.stage_);
  archive("stage_start", self.stage_start_);
  archive("span_start", self.span_start_);
  archive("failures", self.failures_);
  archive("loss", self.loss_);
  archive("residual", self.residual_);
  archive("exhausted", self.exhausted_);
  archive("mean_squares", self.mean_squares_);
  archive("trend", self.trend_);
  archive("nodes_checked_at", self.nodes_checked_at_);
  archive("overfit", self.overfit_);
  archive("drawn_at", self.drawn_at_);
  archive("drawn_for", self.drawn_for_);
  archive("validated", self.model_.parameters);
  UnknownTrack::visit(self.track_, archive);
}

Attempt::Attempt(const Workshop& workshop, const Design& design, int label)
    : workshop_(workshop), design_(design), label_(label) {
  const Setup& setup = workshop.setup;
  const auto architecture = setup.architecture(design);
  auto& parameters = model_.parameters;
  if (const auto* start = workshop.context.start) {
    parameters.assign(start->parameters.begin(), start->parameters.begin() + architecture.parameter_count());
  } else if (setup.settings.network.initialization == problem::Initialization::kXavier) {
    parameters = xavier_parameters(architecture, random(kWeights));
  } else {
    parameters = initial_parameters(architecture, design.frequency, random(kWeights));
    if (design.first_activation == Activation::kSine) plant_waves(architecture, setup.waves, parameters);
  }
  parameters.resize(setup.parameter_count(design));
  x_ = to_tensor(parameters, workshop.hardware.device);
  build();
  start_stage();
  validate();
  loss_ = fresh_loss();
}

Attempt::Attempt(const Workshop& workshop, const Arrays& state) : workshop_(workshop) {
  const Loader loader{state, ""};
  visit(*this, loader);
  x_ = to_tensor(state.at("parameters"), workshop.hardware.device);
  build();
  Balance::visit(*balance_, loader);
  if (is_finished()) return;
  start_stage();
  if (drawn_at_ >= 0) draw_points();
  optimizer_->restore(state, workshop.hardware.device);
}

Arrays Attempt::save() const {
  Arrays state{{"parameters", to_vector(x_)}};
  const Saver saver{state, ""};
  visit(*this, saver);
  Balance::visit(*balance_, saver);
  if (!is_finished()) optimizer_->save(state);
  return state;
}

Random Attempt::random(int purpose) const {
  return Random(workshop_.context.seed).fork(label_).fork(purpose);
}

Optimizer Attempt::optimizer() const {
  const auto& stages = workshop_.setup.settings.method.stages;
  return stages[std::min(stage_, std::ssize(stages) - 1)].optimizer;
}

void Attempt::build() {
  const auto& [setup, context, ranks, hardware, seconds] = workshop_;
  training_.reset();
  auto parameters = std::move(model_.parameters);
  model_ = setup.model(design_);
  model_.parameters = std::move(parameters);
  terms_ = setup.terms(design_);
  points_ = point_counts(setup, design_, terms_);
  if (!balance_) balance_.emplace(setup, terms_.groups);
  const auto derivatives =
      setup.uses(Optimizer::kGaussNewton) ? Derivatives::kJacobian : Derivatives::kGradient;
  training_ = std::make_unique<System>(terms_, model_, derivatives, hardware, ranks, seconds);
  validation_ = std::make_unique<System>(terms_, model_, Derivatives::kNone, hardware, ranks, seconds);
  Sampler(setup, terms_, points_, design_.span, ranks).load_observations(*validation_);
  load_validation_points();
}

PointCounts Attempt::validation_points() const {
  const std::int64_t most = workshop_.setup.uses(Optimizer::kGaussNewton) ? 20'000 : 3000;
  const auto count = [&](std::int64_t training) {
    return std::clamp<std::int64_t>(4 * training, 1000, most);
  };
  return {count(points_.interior), count(points_.boundary)};
}

void Attempt::load_validation_points() {
  Sampler(workshop_.setup, terms_, validation_points(), design_.span, workshop_.ranks)
      .load_even(*validation_, random(kValidationPoints));
}

void Attempt::start_stage() {
  const auto& method = workshop_.setup.settings.method;
  if (optimizer() == Optimizer::kGaussNewton) {
    optimizer_ = std::make_unique<optimize::GaussNewton>();
  } else if (optimizer() == Optimizer::kAdam) {
    optimizer_ = std::make_unique<optimize::Adam>(method.learning_rate, method.learning_rate_decay,
                                                  method.decay_steps);
  } else {
    optimizer_ = std::make_unique<optimize::Lbfgs>(method.lbfgs_history, &workshop_.ranks);
  }
}

void Attempt::draw_points() {
  auto counts = stencil_counts(workshop_.setup, terms_, points_);
  for (std::size_t k = 0; k < counts.size(); ++k) {
    if (terms_.terms[k].table) counts[k] = std::min(counts[k], most_observations());
  }
  const StepCost cost = step_cost(workshop_.setup, design_, training_->stencils(), counts, optimizer());
  // More points than the network needs must not use up the effort in a few steps.
  const auto needed = default_point_counts(workshop_.setup, design_, terms_).interior;
  cost_ = cost.shared * std::min(1.0, static_cast<double>(needed) / static_cast<double>(points_.interior));

  const Sampler sampler(workshop_.setup, terms_, points_, design_.span, workshop_.ranks);
  if (workshop_.setup.settings.points.sampling == problem::Sampling::kLatinHypercube) {
    sampler.load_observations(*training_);
    sampler.load_latin_hypercube(*training_, random(kTrainingPoints));
    return;
  }
  const Random draw = random(kTrainingPoints).fork(drawn_at_);
  sampler.load_observations(*training_, most_observations(), draw);
  // Weights that do not change, so that a resumed run draws the same points.
  training_->set_weights(balance_->first_weights());
  const double affordable =
      kSamplingShare * cost.shared * static_cast<double>(periods(optimizer()).draw) / cost.sweep;
  sampler.load_adaptive(*training_, to_tensor(drawn_for_, x_.device()), static_cast<int>(affordable), draw);
}

/// Exact data are as good as collocation points, of which a few serve at a time. Noise averages out only over
/// all.
std::int64_t Attempt::most_observations() const {
  const bool samples =
      workshop_.setup.settings.method.loss_weights == problem::LossWeights::kAuto && !balance_->is_noisy();
  return samples ? std::max<std::int64_t>(points_.interior, 1000) : std::numeric_limits<std::int64_t>::max();
}

double Attempt::ramp() const {
  return std::min(1.0,
                  design_.ramp * std::pow(10, static_cast<double>(iteration_) / kIterationsForEachDecade));
}

bool Attempt::is_warm() const { return design_.span >= 1 && ramp() == 1; }

std::vector<double> Attempt::weights() const { return balance_->weights(ramp()); }

optimize::StepResult Attempt::optimise() {
  training_->set_weights(weights());
  if (balance_->is_adaptive() && iteration_ % kAdaptEvery == 0) {
    training_->anticipate(balance_->adapt(*training_, x_));
    optimizer_->objective_changed();
  }
  return optimizer_->step(*training_, x_);
}

bool Attempt::step() {
  const Setup& setup = workshop_.setup;
  const Periods period = periods(optimizer());
  const bool redraws = setup.settings.points.sampling == problem::Sampling::kAdaptive;
  if (drawn_at_ < 0 || (redraws && iteration_ - drawn_at_ >= period.draw)) {
    drawn_at_ = iteration_;
    if (redraws) drawn_for_ = to_vector(x_);
    draw_points();
    optimizer_->objective_changed();
  }
  const auto [loss, moved] = optimise();
  loss_ = loss;
  ++iteration_;
  if (redraws && optimizer() == Optimizer::kGaussNewton) {
    track_.record(to_vector(x_.slice(0, model_.architecture.parameter_count())), loss);
  }

  const auto& stage = setup.settings.method.stages[stage_];
  // Other points may offer a way down, or miss the spot where a logarithm or a root is out of range.
  failures_ = std::isfinite(loss) ? 0 : failures_ + 1;
  if (!moved && redraws) drawn_at_ = -1;
  const bool may_recover =
      redraws && loss != 0 && failures_ < kMostFailures && optimizer() == Optimizer::kGaussNewton;
  const bool is_last = stage_ + 1 == std::ssize(setup.settings.method.stages);
  const bool ends = (!moved && !may_recover) || iteration_ - stage_start_ == stage.iterations ||
                    (exhausted_ && !is_last && !stage.iterations);
  if (!ends && iteration_ % period.validate != 0) return false;

  validate();
  if (ends) {
    exhausted_ = is_last && iteration_ - stage_start_ != stage.iterations;
    ++stage_;
    stage_start_ = iteration_;
    drawn_at_ = -1;
    trend_.clear();
    if (!is_finished()) {
      track_ = {};
      start_stage();
    }
  } else {
    plan_ahead();
  }
  return true;
}

void Attempt::validate() {
  model_.parameters = to_vector(x_);
  mean_squares_ = validation_->mean_squares(x_);
  residual_ = balance_->residual(mean_squares_);
}

std::vector<double> Attempt::steady_parameters() {
  // Noise scatters the unknowns far more than the points do.
  if (track_.empty() || balance_->is_noisy()) return model_.parameters;
  std::vector<double> steady = model_.parameters;
  track_.average(std::span(steady).last(model_.unknowns.size()));
  const double residual = balance_->residual(validation_->mean_squares(to_tensor(steady, x_.device())));
  return residual < 1.1 * residual_ ? steady : model_.parameters;
}

double Attempt::recent_gain(std::size_t validations) const {
  if (trend_.size() <= validations) return HUGE_VAL;
  const auto split = trend_.end() - static_cast<std::ptrdiff_t>(validations);
  return *std::min_element(trend_.begin(), split) / *std::min_element(split, trend_.end());
}

bool Attempt::is_slow() const {
  if (optimizer() == Optimizer::kGaussNewton) return recent_gain(4) < 1.6;
  return recent_gain(std::max<std::size_t>(20, trend_.size() / 2)) < 1.05;
}

double Attempt::fresh_loss() const {
  const auto used = weights();
  return std::inner_product(used.begin(), used.end(), mean_squares_.begin(), 0.0);
}

void Attempt::plan_ahead() {
  const double fresh = fresh_loss();
  if (std::isfinite(std::log(fresh / loss_))) overfit_ += 0.5 * (std::log(fresh / loss_) - overfit_);
  const bool automatic = workshop_.setup.settings.method.loss_weights == problem::LossWeights::kAuto;
  if (automatic && optimizer() == Optimizer::kGaussNewton && (iteration_ <= 60 || iteration_ % 40 == 0)) {
    balance_->follow_terms(model_, workshop_.ranks);
  }
  if (ramp() < 1) return;

  const bool was_noisy = balance_->is_noisy();
  const auto before = balance_->weights();
  balance_->follow_noise(model_, mean_squares_, loss_, workshop_.ranks);
  if (before != balance_->weights()) optimizer_->objective_changed();
  if (was_noisy != balance_->is_noisy()) drawn_at_ = -1;
  residual_ = balance_->residual(mean_squares_);
  trend_.push_back(residual_);

  if (design_.span < 1 && (residual_ < 1e-2 || iteration_ - span_start_ >= 40)) {
    design_.span = std::min(1.0, design_.span + kSpanStep);
    span_start_ = iteration_;
    drawn_at_ = -1;
    trend_.clear();
    load_validation_points();
    validate();
  } else if (is_slow()) {
    grow();
  } else {
    exhausted_ = false;
    if (optimizer() == Optimizer::kGaussNewton && residual_ < nodes_checked_at_ / 4 && needs_more_nodes()) {
      Design next = design_;
      ++next.level;
      change_to(next);
    }
  }
}

bool Attempt::needs_more_nodes() {
  const auto& [setup, context, ranks, hardware, seconds] = workshop_;
  nodes_checked_at_ = residual_;
  if (!setup.has_memory || setup.settings.method.time_scheme != problem::TimeScheme::kQuadrature ||
      design_.level >= problem::kFinestLevel - 1) {
    return false;
  }
  const auto finer_terms = setup.terms(design_, true);
  System finer(finer_terms, model_, Derivatives::kNone, hardware, ranks, seconds);
  const Sampler sampler(setup, finer_terms, validation_points(), design_.span, ranks);
  sampler.load_observations(finer);
  sampler.load_even(finer, random(kValidationPoints));
  return balance_->residual(finer.mean_squares(x_)) > 1.3 * residual_;
}

/// Buys whichever of nodes, points and units is short.
void Attempt::grow() {
  const Setup& setup = workshop_.setup;
  exhausted_ = optimizer() != Optimizer::kGaussNewton || recent_gain(12) < 1.2;
  if (optimizer() != Optimizer::kGaussNewton) return;
  const auto& settings = setup.settings;

  Design next = design_;
  if (needs_more_nodes()) ++next.level;
  if (!settings.points.interior && overfit_ > std::log(3) && design_.density < 16) {
    next.density *= 1.5;
  } else if (!settings.network.width) {
    next.width += std::max(2, design_.width / 4);
    const std::int64_t parameters = setup.parameter_count(next);
    const bool fits = parameters <= kLargestGrownNetwork && workshop_.has_room_for_gram(parameters) &&
                      parameters <= settings.points.interior.value_or(parameters);
    if (!fits) next.width = design_.width;
  }
  if (next.level == design_.level && next.density == design_.density && next.width == design_.width) return;
  change_to(next);
}

void Attempt::change_to(const Design& next) {
  const Setup& setup = workshop_.setup;
  model_.parameters = widen(model_.architecture, model_.parameters, setup.architecture(next),
                            random(kWeights).fork(iteration_));
  x_ = to_tensor(model_.parameters, x_.device());
  design_ = next;
  exhausted_ = false;
  overfit_ = 0;
  drawn_at_ = -1;
  build();
  validate();
  trend_ = {residual_};
}

}  // namespace nlpinn::training
