#include "balance.hpp"

#include <ATen/TensorOperators.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace nlpinn::training {
namespace {

using Kind = residual::Group::Kind;
using problem::LossWeights;

/// The correlation of a column's misfit with that at the nearest other measurement: near 0 for noise, and
/// near 1 where the model misses something smooth.
double neighbour_correlation(const problem::Problem& problem, const residual::Group& group,
                             const residual::Model& model) {
  constexpr std::size_t kMostRows = 2000;
  const auto& table = problem.observations[group.table];
  const auto& column = table.columns[group.column];
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < column.values.size(); ++row) {
    if (!std::isnan(column.values[row])) rows.push_back(row);
  }
  const Random random(0);
  for (std::size_t k = 0; k < std::min(rows.size(), kMostRows); ++k) {
    std::swap(rows[k], rows[k + (random.bits(k) % (rows.size() - k))]);
  }
  rows.resize(std::min(rows.size(), kMostRows));

  residual::Columns points;
  for (const auto& axis : table.points) {
    std::ranges::transform(rows, std::back_inserter(points.emplace_back()),
                           [&](std::size_t row) { return axis[row]; });
  }
  auto misfit = residual::Probe(model, problem.graph, {&column.quantity, 1})(points)[0];
  for (std::size_t k = 0; k < rows.size(); ++k) {
    misfit[k] = (misfit[k] - column.values[rows[k]]) / (column.sigma.empty() ? 1 : column.sigma[rows[k]]);
  }

  double products = 0;
  for (std::size_t k = 0; k < rows.size(); ++k) {
    std::vector<double> distances(rows.size());
    for (std::size_t axis = 0; axis < points.size(); ++axis) {
      const double unit = 1 / problem.axes[axis].length();
      for (std::size_t j = 0; j < rows.size(); ++j)
        distances[j] += std::pow(unit * (points[axis][j] - points[axis][k]), 2);
    }
    distances[k] = HUGE_VAL;
    products += misfit[k] * misfit[std::ranges::min_element(distances) - distances.begin()];
  }
  return products / std::inner_product(misfit.begin(), misfit.end(), misfit.begin(), 0.0);
}

/// The mean square that the given sigmas would leave, as the sampler scales the rows; 0 without them.
double stated_noise(const problem::Column& column) {
  return column.sigma.empty() ? 0 : column.measured_rows() / column.total_precision();
}

}  // namespace

Balance::Balance(const Setup& setup, std::vector<residual::Group> groups)
    : setup_(setup),
      groups_(std::move(groups)),
      sizes_(setup.group_sizes),
      factors_(groups_.size(), 1),
      noise_(groups_.size()),
      misfits_(groups_.size(), HUGE_VAL) {
  for (std::size_t group = 0; group < groups_.size(); ++group) {
    const auto given = setup.settings.weights.find(groups_[group].owner);
    given_.push_back(given == setup.settings.weights.end() ? 1 : given->second);
    const bool observed = groups_[group].kind == Kind::kObservation;
    measured_rows_.push_back(observed ? column(group).measured_rows() : 0);
  }
}

double Balance::size_squared(std::size_t group) const { return sizes_[group] * sizes_[group]; }

double Balance::weight_for(std::size_t group, double size) const {
  if (setup_.settings.method.loss_weights != LossWeights::kAuto) return given_[group];
  return given_[group] * (groups_[group].kind == Kind::kCondition ? 2 : 1) / (size * size);
}

void Balance::follow_terms(const residual::Model& model, const Collective& ranks) {
  constexpr double kMostGrowth = 10;  // a spike in a wrong solution inflates the terms too
  // Beside a jump the terms have no finite mean square.
  if (!setup_.jumps.empty()) return;
  for (std::size_t group = 0; group < groups_.size(); ++group) {
    if (groups_[group].kind != Kind::kEquation) continue;
    const double smooth = setup_.group_sizes[group];
    const double size = std::clamp(cancelling_size(setup_.problem, setup_.problem.statements[group], model),
                                   smooth, kMostGrowth * smooth);
    if (size > 1.5 * sizes_[group] || size < sizes_[group] / 1.5) sizes_[group] = size;
  }
  ranks.broadcast(sizes_, 0);
}

std::vector<double> Balance::first_weights() const {
  std::vector<double> all;
  all.reserve(groups_.size());
  for (std::size_t group = 0; group < groups_.size(); ++group)
    all.push_back(weight_for(group, setup_.group_sizes[group]));
  return all;
}

const problem::Column& Balance::column(std::size_t group) const {
  return setup_.problem.observations[groups_[group].table].columns[groups_[group].column];
}

std::vector<double> Balance::weights(double equations) const {
  std::vector<double> all;
  all.reserve(groups_.size());
  for (std::size_t group = 0; group < groups_.size(); ++group) {
    all.push_back(base(group) * factors_[group] * (groups_[group].kind == Kind::kEquation ? equations : 1));
  }
  return all;
}

double Balance::relative_square(std::size_t group, const std::vector<double>& mean_squares) const {
  const bool counts = groups_[group].kind != Kind::kPenalty && noise_[group] == 0;
  return counts ? mean_squares[group] / size_squared(group) : 0;
}

double Balance::residual(const std::vector<double>& mean_squares) const {
  double sum = 0;
  for (std::size_t group = 0; group < mean_squares.size(); ++group)
    sum += relative_square(group, mean_squares);
  return std::sqrt(sum);
}

bool Balance::is_adaptive() const {
  const LossWeights rule = setup_.settings.method.loss_weights;
  return rule == LossWeights::kAdaptive || rule == LossWeights::kAdaptiveWeighted;
}

optimize::Evaluation Balance::adapt(residual::System& system, const at::Tensor& x) {
  constexpr double kRate = 0.1;
  const bool weighted = setup_.settings.method.loss_weights == LossWeights::kAdaptiveWeighted;
  const auto is_data = [&](std::size_t group) {
    return groups_[group].kind == Kind::kCondition || groups_[group].kind == Kind::kObservation;
  };
  std::vector<double> only = given_;
  for (std::size_t group = 0; group < only.size(); ++group) only[group] *= is_data(group) ? 0 : 1;
  system.set_weights(only);
  optimize::Evaluation total = system.evaluate(x);
  const at::Tensor largest = total.gradient.abs().max();

  for (std::size_t group = 0; group < only.size(); ++group) {
    if (!is_data(group)) continue;
    std::ranges::fill(only, 0);
    only[group] = 1;
    system.set_weights(only);
    const optimize::Evaluation part = system.evaluate(x);
    const auto ratio =
        (largest / part.gradient.abs().mean()).item<double>() / (weighted ? factors_[group] : 1);
    if (std::isfinite(ratio)) factors_[group] += kRate * (ratio - factors_[group]);
    total.loss += base(group) * factors_[group] * part.loss;
    total.gradient.add_(part.gradient, base(group) * factors_[group]);
  }
  system.set_weights(weights());
  return total;
}

bool Balance::is_noisy() const {
  return std::ranges::any_of(noise_, [](double variance) { return variance > 0; });
}

double Balance::total(const std::vector<double>& mean_squares) const {
  double sum = 0;
  for (std::size_t group = 0; group < groups_.size(); ++group) {
    // Each model has its own sizes, so these are half way back to the common ones.
    sum += given_[group] * mean_squares[group] / (sizes_[group] * setup_.group_sizes[group]);
  }
  return std::sqrt(sum);
}

double Balance::noise_floor() const {
  constexpr int kRoundsToSettle = 6;
  double information = 0;
  for (std::size_t group = 0; group < groups_.size(); ++group) {
    if (noise_[group] > 0) information += measured_rows(group) * size_squared(group) / noise_[group];
  }
  return noisy_rounds_ < kRoundsToSettle ? 0 : std::min(3 / std::sqrt(information), 2e-3);
}

void Balance::follow_noise(const residual::Model& model, const std::vector<double>& mean_squares, double loss,
                           const Collective& ranks) {
  if (setup_.settings.method.loss_weights != LossWeights::kAuto || setup_.problem.observations.empty())
    return;
  double statements = 0;
  double data_loss = 0;
  double penalty_loss = 0;
  for (std::size_t group = 0; group < groups_.size(); ++group) {
    const double part = base(group) * factors_[group] * mean_squares[group];
    if (groups_[group].kind == Kind::kObservation) {
      data_loss += part;
    } else if (groups_[group].kind == Kind::kPenalty) {
      penalty_loss += part;
    } else {
      statements += relative_square(group, mean_squares);
    }
  }
  // Exact data are fitted about as well as the equations, and ever better. Noise and penalties are most of
  // the loss, unless the rows are so few that the equations bend to meet them.
  const double lasting = data_loss + penalty_loss;
  const double share = lasting < 1.5 * loss ? lasting / loss : 0;
  // The misfit that a penalty causes is smooth, and of higher order in its weight than the penalty itself.
  const bool penalised = penalty_loss > data_loss;

  double rows = 0;
  double relative_noise = 0;
  for (std::size_t group = 0; group < groups_.size(); ++group) {
    if (groups_[group].kind != Kind::kObservation) continue;
    const double misfit = mean_squares[group];
    const double stated = stated_noise(column(group));
    const bool level = misfit > 0.8 * std::exchange(misfits_[group], misfit);
    const bool moderate = misfit < 0.05 * size_squared(group);
    const bool few = moderate && measured_rows(group) < 200;
    const bool smoothed = moderate && penalised;
    const bool dominant = is_noisy() || share > (few || smoothed ? 0.1 : 0.7);
    const auto is_white = [&] {
      // So few rows cannot tell, and a small misfit is then taken for noise, as in any regression.
      if (measured_rows(group) < 20 && misfit < 0.01 * size_squared(group)) return true;
      double correlation = neighbour_correlation(setup_.problem, groups_[group], model);
      ranks.broadcast({&correlation, 1}, 0);
      return correlation < std::min(0.15 + (3 / std::sqrt(measured_rows(group))), 0.7);
    };
    if (stated > 0 && misfit < 2 * stated) {
      noise_[group] = stated;
    } else if (noise_[group] > 0 && misfit > 0.5 * noise_[group] && misfit < 1.2 * noise_[group]) {
      noise_[group] = std::min(noise_[group], misfit);
    } else {
      noise_[group] = (level || noise_[group] > 0) && dominant && (smoothed || is_white()) ? misfit : 0;
    }
    if (noise_[group] == 0) {
      factors_[group] = std::min(1.0, 4 * factors_[group]);
      continue;
    }
    rows += measured_rows(group);
    relative_noise += noise_[group] / size_squared(group);
  }
  noisy_rounds_ = rows > 0 ? noisy_rounds_ + 1 : 0;

  const double most = 0.01 * std::min(1.0, rows / 300);  // the fewer the rows, the more each one pulls
  // The noisy columns together should weigh this many times the statements in the loss: far more would bend
  // the equations to the noise, and far less would trade the data for a slightly smaller residual. Among
  // themselves they are weighted as maximum likelihood has it.
  const double target = std::min(std::max(300.0, rows / 3) * statements, most * relative_noise);
  double strongest = 0;
  for (std::size_t group = 0; group < groups_.size(); ++group) {
    if (noise_[group] > 0) {
      const double wanted = target * (measured_rows(group) / rows) * size_squared(group) / noise_[group];
      factors_[group] = std::clamp(std::min(wanted, 1.0), factors_[group] / 10, factors_[group] * 4);
    }
    if (groups_[group].kind == Kind::kObservation) strongest = std::max(strongest, factors_[group]);
  }
  for (std::size_t group = 0; group < groups_.size(); ++group) {
    if (groups_[group].kind == Kind::kPenalty) factors_[group] = strongest;
  }
}

}  // namespace nlpinn::training
