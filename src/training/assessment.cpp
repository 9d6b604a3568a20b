#include "assessment.hpp"

#include <ATen/TensorOperators.h>

#include <ATen/ops/zeros_like.h>
#include <algorithm>
#include <cmath>
#include <numeric>

#include "condition_count.hpp"
#include "nlpinn/optimize/gauss_newton.hpp"
#include "nlpinn/optimize/tensors.hpp"

namespace nlpinn::training {
namespace {

using optimize::to_tensor;
using optimize::to_vector;
using residual::Derivatives;
using residual::System;
using Values = std::vector<double>;

constexpr int kProbePoints = 1024;
constexpr std::int64_t kLargestQuickNetwork = 2000;
constexpr std::int64_t kLargestAssessedNetwork = 9000;

residual::Columns probe_points(const Setup& setup) {
  return residual::even_points(residual::box_of(setup.problem.axes), {0, kProbePoints}, Random(1));
}

/// One term with a residual for each component.
residual::Terms field_terms(const Setup& setup) {
  residual::Terms terms;
  terms.groups.emplace_back();
  auto& term = terms.terms.emplace_back();
  const auto here = residual::current_point(terms.graph, static_cast<int>(setup.problem.axes.size()));
  for (int component = 0; component < setup.problem.components(); ++component) {
    term.residuals.push_back(terms.graph.read(component, {}, here));
    term.rows.emplace_back();
  }
  return terms;
}

/// [component][point]
Values field_values(const Setup& setup, const residual::Model& model) {
  const auto terms = field_terms(setup);
  Values values;
  for (const auto& column :
       residual::Probe(model, terms.graph, terms.terms[0].residuals)(probe_points(setup))) {
    values.insert(values.end(), column.begin(), column.end());
  }
  return values;
}

/// The root mean square of each field, from values [component][point].
Values field_norms(const Setup& setup, std::span<const double> values) {
  Values norms;
  for (const auto& field : setup.problem.fields) {
    const auto own = values.subspan(field.first_component * kProbePoints, field.components() * kProbePoints);
    norms.push_back(std::sqrt(std::inner_product(own.begin(), own.end(), own.begin(), 0.0) / kProbePoints));
  }
  return norms;
}

/// A field that is zero to rounding is measured against its scale.
Values relative_norms(const Setup& setup, std::span<const double> change, std::span<const double> values) {
  Values norms = field_norms(setup, change);
  const Values whole = field_norms(setup, values);
  for (std::size_t f = 0; f < norms.size(); ++f) {
    const double scale = setup.ansatz.components[setup.problem.fields[f].first_component].scale;
    norms[f] /= whole[f] > 1e-6 * scale ? whole[f] : scale;
  }
  return norms;
}

/// The problem linearised at x, with its Gram matrix factored.
class Linearisation {
 public:
  Linearisation(const Workshop& workshop, System& system, const residual::Model& model, const at::Tensor& x)
      : workshop_(workshop),
        system_(system),
        x_(x),
        fields_(field_terms(workshop.setup), model, Derivatives::kGradient, {.threads = 1}, alone_,
                workshop.seconds) {
    fields_.load(0, {probe_points(workshop.setup), Values(kProbePoints, 1)});
    at::Tensor damping = optimize::least_damping(system.form_gram(x)) * 30;
    for (int tries = 0; !factored_ && tries < 6; ++tries) {
      damping = damping * 10;
      factored_ = system.factor(damping);
    }
  }

  [[nodiscard]] bool factored() const { return factored_; }

  /// J v
  static at::Tensor push(System& system, const at::Tensor& x, const at::Tensor& v) {
    const double step = 1e-5 / std::max(std::sqrt(v.dot(v).item<double>()), 1e-300);
    return (system.residuals(x + (step * v)) - system.residuals(x - (step * v))) / (2 * step);
  }
  at::Tensor residual_change(const at::Tensor& v) { return push(system_, x_, v); }
  Values field_change(const at::Tensor& v) { return to_vector(push(fields_, x_.cpu(), v.cpu())); }

  /// A few rounds of the power method find the change of the fields that the residuals resist least.
  double amplification(const Values& values) {
    // A field that grows far past its data is measured against itself.
    auto components = workshop_.setup.ansatz.components;
    for (std::size_t k = 0; k < values.size(); ++k) {
      auto& [offset, scale] = components[k / kProbePoints];
      scale = std::max(scale, std::abs(values[k] - offset) / 5);
    }
    Values change(components.size() * kProbePoints);
    for (std::size_t k = 0; k < change.size(); ++k) {
      change[k] = components[k / kProbePoints].scale * (0.5 + Random(2).normal(k));
    }
    at::Tensor v;
    double size = 0;
    for (int round = 0; round < 3; ++round) {
      for (std::size_t k = 0; k < change.size(); ++k)
        change[k] /= std::pow(components[k / kProbePoints].scale, 2);
      v = system_.solve(fields_.pull_back(x_.cpu(), to_tensor(change, at::kCPU)).to(x_.device()));
      v = v / v.abs().max();
      change = field_change(v);
      size = 0;
      for (std::size_t k = 0; k < change.size(); ++k)
        size += std::pow(change[k] / components[k / kProbePoints].scale, 2);
    }
    const at::Tensor resistance = residual_change(v);
    return std::sqrt(size / kProbePoints / system_.dot(resistance, resistance));
  }

 private:
  const Workshop& workshop_;
  System& system_;
  at::Tensor x_;
  Collective alone_;
  System fields_;
  bool factored_ = false;
};

/// The standard deviation of each of this rank's rows. Noisy data outweigh all else. Without them, what is
/// left of each group is smooth and does not average out, so it counts as a few independent errors.
at::Tensor row_deviations(const Workshop& workshop, System& system, const Balance& balance,
                          const Values& mean_squares, const at::Tensor& x) {
  constexpr double kIndependentErrors = 30;
  const auto weights = balance.weights();
  Values deviations(system.residuals(x).numel());
  for (int group = 0; group < std::ssize(mean_squares); ++group) {
    const auto& about = balance.groups()[group];
    double variance = balance.is_noisy() || about.kind == residual::Group::Kind::kPenalty
                          ? 0
                          : mean_squares[group] / kIndependentErrors;
    const bool taken_as_noise = balance.noise(group) > 0 ||
                                workshop.setup.settings.method.loss_weights != problem::LossWeights::kAuto;
    if (about.kind == residual::Group::Kind::kObservation && taken_as_noise) {
      const double rows = balance.measured_rows(group);
      const auto fitted = static_cast<double>(workshop.setup.problem.unknowns.size());
      variance = std::max(balance.noise(group) / rows, mean_squares[group] / std::max(rows - fitted, 1.0));
    }
    for (const auto& [first, last] : system.rows_of(group)) {
      std::fill(deviations.begin() + first, deviations.begin() + last, std::sqrt(weights[group] * variance));
    }
  }
  return to_tensor(deviations, x.device());
}

/// The covariance of the parameters is H^-1 J' S J H^-1, where H = J'J and S is that of the rows. The block
/// of the unknowns in it accounts for all that the network could do in their place.
void estimate_unknowns(Linearisation& linear, System& system, const residual::Model& model,
                       const at::Tensor& deviations, Assessment& result) {
  const std::size_t count = model.unknowns.size();
  const std::size_t first = model.parameters.size() - count;
  std::vector<at::Tensor> responses;
  Values slopes;
  for (std::size_t k = 0; k < count; ++k) {
    Values unit(model.parameters.size());
    unit[first + k] = 1;
    const at::Tensor column = system.solve(to_tensor(unit, deviations.device()));
    const at::Tensor response = linear.residual_change(column);
    responses.push_back(response * deviations);

    Values moved = model.parameters;
    moved[first + k] += 1e-6;
    slopes.push_back((unknown_values(model, moved)[k] - result.unknowns[k].value) / 1e-6);
    const double deviation = std::sqrt(system.dot(responses[k], responses[k]));
    // If it is the damping that holds an unknown, and not the rows, then the data do not.
    const double held_by_rows =
        system.dot(response, response) / column[static_cast<std::int64_t>(first + k)].item<double>();
    const bool determined =
        held_by_rows > 0.1 && deviation < 0.5 * std::max(1.0, std::abs(model.parameters[first + k]));
    result.unknowns[k].standard_error = determined ? std::abs(slopes[k]) * deviation : HUGE_VAL;
  }
  result.correlation.clear();
  for (std::size_t j = 0; j < count; ++j) {
    for (std::size_t k = 0; k < count; ++k) {
      const double scale =
          std::sqrt(system.dot(responses[j], responses[j]) * system.dot(responses[k], responses[k]));
      result.correlation.push_back(std::copysign(1.0, slopes[j] * slopes[k]) *
                                   system.dot(responses[j], responses[k]) / scale);
    }
  }
}

Values noise_error(const Workshop& workshop, Linearisation& linear, System& system, const at::Tensor& x,
                   const at::Tensor& deviations, const Values& values) {
  constexpr int kDraws = 6;
  Values errors(workshop.setup.problem.fields.size());
  for (int draw = 0; draw < kDraws; ++draw) {
    const Random random = Random(draw).fork(workshop.ranks.rank());
    Values noise = to_vector(deviations);
    for (std::size_t row = 0; row < noise.size(); ++row) noise[row] *= random.normal(row);
    const auto change = linear.field_change(system.solve(system.pull_back(x, to_tensor(noise, x.device()))));
    const auto norms = relative_norms(workshop.setup, change, values);
    for (std::size_t f = 0; f < errors.size(); ++f)
      errors[f] = std::hypot(errors[f], norms[f] / std::sqrt(kDraws));
  }
  return errors;
}

/// How far the fields would move if the penalties pulled no further: one round of iterated Tikhonov.
Values penalty_bias(const Workshop& workshop, Linearisation& linear, System& system, const Balance& balance,
                    const at::Tensor& x, const Values& values) {
  const at::Tensor residuals = system.residuals(x);
  const at::Tensor pull = at::zeros_like(residuals);
  for (int group = 0; group < std::ssize(balance.groups()); ++group) {
    if (balance.groups()[group].kind != residual::Group::Kind::kPenalty) continue;
    for (const auto& [first, last] : system.rows_of(group)) {
      pull.slice(0, first, last).copy_(residuals.slice(0, first, last));
    }
  }
  return relative_norms(workshop.setup, linear.field_change(system.solve(system.pull_back(x, pull))), values);
}

Values worst_point(const Workshop& workshop, const residual::Terms& terms, const Sampler& sampler,
                   System& system, const at::Tensor& x, const Random& random) {
  const std::size_t axes = workshop.setup.problem.axes.size();
  const auto squares = system.stencil_squares(x);
  // A row for each rank: its largest square, then where.
  Values table(workshop.ranks.size() * (axes + 1));
  double* own = &table[workshop.ranks.rank() * (axes + 1)];
  for (std::size_t term = 0; term < squares.size(); ++term) {
    if (!terms.terms[term].interior || squares[term].empty()) continue;
    const auto worst =
        std::ranges::max_element(squares[term], {}, [](double v) { return std::isnan(v) ? HUGE_VAL : v; });
    if (*worst <= own[0]) continue;
    own[0] = std::isnan(*worst) ? HUGE_VAL : *worst;
    const auto sample = sampler.even_sample(term, random);
    for (std::size_t axis = 0; axis < axes; ++axis)
      own[axis + 1] = sample.columns[axis][worst - squares[term].begin()];
  }
  workshop.ranks.sum(table);
  std::size_t best = 0;
  for (std::size_t row = 0; row < table.size(); row += axes + 1) best = table[row] > table[best] ? row : best;
  return {&table[best + 1], &table[best + 1] + axes};
}

}  // namespace

void Trail::record(const Setup& setup, const residual::Model& model, double residual) {
  constexpr std::size_t kKept = 5;
  if (!(residual < (residuals_.empty() ? HUGE_VAL : residuals_.back() / 2))) return;
  const Values values = field_values(setup, model);
  if (residuals_.size() == kKept) {
    residuals_.erase(residuals_.begin());
    values_.erase(values_.begin(), values_.begin() + std::ssize(values));
  }
  residuals_.push_back(residual);
  values_.insert(values_.end(), values.begin(), values.end());
}

Values Trail::estimate(const Setup& setup, const residual::Model& model, double residual) const {
  const Values now = field_values(setup, model);
  Values errors(setup.problem.fields.size());
  int used = 0;
  for (auto k = std::ssize(residuals_) - 1; k >= 0 && used < 3; --k) {
    if (residuals_[k] < 1.5 * residual && (k > 0 || used > 0)) continue;
    Values change(now.size());
    std::transform(now.begin(), now.end(), values_.begin() + (k * std::ssize(now)), change.begin(),
                   std::minus());
    const Values moved = relative_norms(setup, change, now);
    for (std::size_t f = 0; f < errors.size(); ++f)
      errors[f] = std::max(errors[f], 2 * moved[f] * residual / residuals_[k]);
    ++used;
  }
  // With no real fall in the residual to go by, nothing is known.
  if (residuals_.empty() || residuals_.front() < 1.5 * residual) {
    for (double& error : errors) error = std::max(error, std::min(1.0, 30 * residual));
  }
  return errors;
}

Assessment assess(const Workshop& workshop, const Design& design, const Balance& balance,
                  const residual::Model& model) {
  const auto& [setup, context, ranks, training_hardware, seconds] = workshop;
  auto hardware = training_hardware;
  hardware.precision = Precision::kFloat64;
  const std::int64_t parameters = setup.parameter_count(design);
  const bool is_open = std::ranges::min(spare_conditions(setup.problem)) < 0;
  const bool second_order = setup.uses(problem::Optimizer::kGaussNewton);
  const bool wanted = !setup.problem.unknowns.empty() || balance.is_noisy() ||
                      (second_order && (is_open || parameters <= kLargestQuickNetwork));
  const bool linearises =
      wanted && parameters <= kLargestAssessedNetwork && workshop.has_room_for_gram(parameters);

  const auto terms = setup.terms(design, true);
  System system(terms, model, linearises ? Derivatives::kJacobian : Derivatives::kNone, hardware, ranks,
                seconds);
  const std::int64_t interior = second_order ? 20'000 : 2000;
  const Sampler sampler(setup, terms, {interior, interior / 2}, 1, ranks);
  const Random random = Random(context.seed).fork(-1);
  sampler.load_observations(system);
  sampler.load_even(system, random);
  Values weights = balance.weights();
  weights.resize(terms.groups.size());
  system.set_weights(weights);

  const at::Tensor x = to_tensor(model.parameters, hardware.device);
  const Values values = field_values(setup, model);
  Assessment result;
  result.mean_squares = system.mean_squares(x);
  result.residual = balance.residual(result.mean_squares);
  result.worst_point = worst_point(workshop, terms, sampler, system, x, random);
  for (std::size_t k = 0; k < values.size(); ++k) {
    const auto [offset, scale] = setup.ansatz.components[k / kProbePoints];
    result.peak = std::max(result.peak, std::abs(values[k] - offset) / scale);
  }
  for (const double value : unknown_values(model, model.parameters)) result.unknowns.push_back({value, NAN});
  result.correlation.assign(result.unknowns.size() * result.unknowns.size(), NAN);
  if (!linearises || !std::isfinite(result.residual)) return result;

  constexpr int kCandidates = 32;
  Design denser = design;
  denser.density *= 1.5;
  Sampler(setup, terms, default_point_counts(setup, denser, terms), 1, ranks)
      .load_adaptive(system, x, kCandidates, random);
  Linearisation linear(workshop, system, model, x);
  if (!linear.factored()) return result;
  result.amplification = linear.amplification(values) * std::sqrt(balance.least_factor());
  // Rounding lets a network show an open problem only as a large amplification, which a sensitive one has
  // too.
  result.undetermined = result.amplification > (is_open ? 2e3 : 1e6);
  const at::Tensor deviations = row_deviations(workshop, system, balance, result.mean_squares, x);
  estimate_unknowns(linear, system, model, deviations, result);
  if (!balance.is_noisy()) return result;
  result.noise_error = noise_error(workshop, linear, system, x, deviations, values);
  std::ranges::transform(result.noise_error, penalty_bias(workshop, linear, system, balance, x, values),
                         result.noise_error.begin(),
                         [](double noise, double bias) { return std::hypot(noise, bias); });
  return result;
}

}  // namespace nlpinn::training
