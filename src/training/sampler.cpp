#include "sampler.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace nlpinn::training {
namespace {

using residual::Sample;
using residual::System;
using residual::Term;

constexpr double kEvenShare = 0.35;  ///< of an adaptive sample; the rest follows the size of the residual
constexpr std::int64_t kMostCandidates = 200'000;
/// The share of time that is left out at a singular start. A residual there may grow like a power whose
/// square has no finite mean, so the earliest point would outweigh all others, though it barely moves the
/// solution.
constexpr double kStartGap = 1e-6;

bool is_face(const Term& term) { return !term.table && !term.interior && dimensions(term.box) > 0; }

Sample equally_weighted(residual::Columns columns, std::int64_t total) {
  std::vector<double> weights(columns[0].size(), 1 / std::sqrt(static_cast<double>(total)));
  return {std::move(columns), std::move(weights)};
}

/// A factor for each row: 0 where nothing was measured, inverse to any sigma, and such that the term's mean
/// square is that of the measured values.
void append_column(const problem::Column& column, const std::vector<std::size_t>& rows,
                   residual::Columns& data) {
  const auto factor = [&](std::size_t row) { return column.sigma.empty() ? 1 : 1 / column.sigma[row]; };
  const double norm = std::sqrt(static_cast<double>(column.values.size()) / column.total_precision());
  data.resize(data.size() + 2);
  for (const std::size_t row : rows) {
    const bool known = !std::isnan(column.values[row]);
    data[data.size() - 2].push_back(known ? column.values[row] : 0);
    data.back().push_back(known ? norm * factor(row) : 0);
  }
}

}  // namespace

PointCounts default_point_counts(const Setup& setup, const Design& design, const residual::Terms& terms) {
  const auto parameters = static_cast<double>(setup.parameter_count(design));
  double rows_in_point = 0;
  double least = 0;
  int most_dimensions = 1;
  for (const auto& term : terms.terms) {
    if (!term.interior) continue;
    rows_in_point = std::max(rows_in_point, static_cast<double>(term.rows.size()) / term.points_in_stencil);
    least = std::max(least, 32.0 * term.points_in_stencil * dimensions(term.box));
    most_dimensions = std::max(most_dimensions, dimensions(term.box));
  }
  const bool redrawn = setup.settings.points.sampling == problem::Sampling::kAdaptive;
  const double rows = setup.uses(problem::Optimizer::kGaussNewton)
                          ? (redrawn ? 3 : 6) * parameters
                          : std::clamp(2 * parameters, 4000.0, 20'000.0);
  const double interior =
      std::max(least, design.density * rows / std::pow(std::max(rows_in_point, 1.0), 0.7));
  const auto faces = static_cast<double>(std::ranges::count_if(terms.terms, is_face));
  const double on_face = std::min(2 * std::pow(interior, 1 - (1.0 / most_dimensions)), interior / 4);
  return {std::llround(interior), std::llround(faces * std::max(on_face, 32.0))};
}

PointCounts point_counts(const Setup& setup, const Design& design, const residual::Terms& terms) {
  const auto [interior, boundary] = default_point_counts(setup, design, terms);
  return {setup.settings.points.interior.value_or(interior),
          setup.settings.points.boundary.value_or(boundary)};
}

std::vector<std::int64_t> stencil_counts(const Setup& setup, const residual::Terms& terms,
                                         PointCounts points) {
  const std::int64_t faces = std::ranges::count_if(terms.terms, is_face);
  std::int64_t face = 0;
  std::vector<std::int64_t> counts;
  for (const auto& term : terms.terms) {
    std::int64_t count = 1;
    if (term.table) {
      count = std::ssize(setup.problem.observations[*term.table].points.at(0));
    } else if (is_face(term)) {
      count = (points.boundary * (face + 1) / faces) - (points.boundary * face / faces);
      ++face;
    } else if (dimensions(term.box) > 0) {
      count = (points.interior + (term.points_in_stencil / 2)) / term.points_in_stencil;
    }
    counts.push_back(std::max<std::int64_t>(count, 1));
  }
  return counts;
}

Sampler::Sampler(const Setup& setup, const residual::Terms& terms, PointCounts points, double span,
                 const Collective& ranks)
    : setup_(setup), terms_(terms), ranks_(ranks), counts_(stencil_counts(setup, terms, points)) {
  for (const auto& term : terms.terms) {
    auto& box = boxes_.emplace_back(term.box);
    if (term.table || !setup.problem.time_axis) continue;
    auto& time = box[*setup.problem.time_axis];
    if (time.low == time.high) continue;
    if (span < 1) {
      time.low = *setup.origin + (span * (time.low - *setup.origin));
      time.high = *setup.origin + (span * (time.high - *setup.origin));
    }
    const auto& powers = setup.ansatz.time_powers;
    if (powers.empty()) continue;
    // Evenly in t^a suits a solution that starts so, but for small a that would starve the late times.
    time.power = std::clamp(1 / powers[0], 1.0, 2.0);
    time.low += kStartGap * (time.high - time.low);
  }
}

void Sampler::load_observations(System& system, std::optional<std::int64_t> most,
                                const Random& random) const {
  for (std::size_t term = 0; term < boxes_.size(); ++term) {
    if (is_drawn(term)) continue;
    const auto& table = setup_.problem.observations[*terms_.terms[term].table];
    const std::int64_t all = counts_[term];
    const std::int64_t total = std::min(all, most.value_or(all));
    // One row from each of `total` runs of the table.
    std::vector<std::size_t> rows;
    for (auto [k, last] = ranks_.share(total); k < last; ++k) {
      const std::int64_t first = all * k / total;
      rows.push_back(first + (random.bits(k) % ((all * (k + 1) / total) - first)));
    }
    residual::Columns columns;
    for (const auto& axis : table.points) {
      std::ranges::transform(rows, std::back_inserter(columns.emplace_back()),
                             [&](std::size_t row) { return axis[row]; });
    }
    for (const auto& column : table.columns) append_column(column, rows, columns);
    system.load(term, equally_weighted(std::move(columns), total));
  }
}

Sample Sampler::even_sample(std::size_t term, const Random& random, int denser) const {
  const std::int64_t total = counts_[term] * denser;
  return equally_weighted(even_points(boxes_[term], ranks_.share(total), random.fork(term)), total);
}

void Sampler::load_even(System& system, const Random& random) const {
  for (std::size_t term = 0; term < boxes_.size(); ++term) {
    if (is_drawn(term)) system.load(term, even_sample(term, random));
  }
}

void Sampler::load_latin_hypercube(System& system, const Random& random) const {
  for (std::size_t term = 0; term < boxes_.size(); ++term) {
    if (!is_drawn(term)) continue;
    const std::int64_t total = counts_[term];
    system.load(term,
                equally_weighted(latin_hypercube(boxes_[term], ranks_.share(total), total, random.fork(term)),
                                 total));
  }
}

void Sampler::load_adaptive(System& system, const at::Tensor& x, int denser, const Random& random) const {
  for (std::size_t term = 0; term < boxes_.size(); ++term) {
    if (is_drawn(term)) denser = std::min<std::int64_t>(denser, kMostCandidates / counts_[term]);
  }
  if (denser < 3) {
    load_even(system, random);
    return;
  }
  std::vector<Sample> candidates(boxes_.size());
  const auto is_thinned = [&](std::size_t term) { return is_drawn(term) && counts_[term] >= 32; };
  for (std::size_t term = 0; term < boxes_.size(); ++term) {
    if (!is_drawn(term)) continue;
    candidates[term] = even_sample(term, random, is_thinned(term) ? denser : 1);
    system.load(term, candidates[term]);
  }
  auto sizes = system.stencil_squares(x);
  std::vector<double> totals;
  for (auto& term : sizes) {
    for (double& size : term) size = std::isfinite(size) ? std::sqrt(size) : 0;
    totals.push_back(std::reduce(term.begin(), term.end()));
  }
  ranks_.sum(totals);

  for (std::size_t term = 0; term < boxes_.size(); ++term) {
    if (!is_thinned(term)) continue;
    const auto count = static_cast<double>(counts_[term]);
    const std::int64_t first = ranks_.share(counts_[term] * denser).first;
    // One more coordinate of the same kind decides, which keeps the chosen points evenly spread.
    const double shift = random.fork(term).uniform(kMaxAxes);
    Sample kept{residual::Columns(candidates[term].columns.size()), {}};
    for (std::int64_t k = 0; k < candidates[term].size(); ++k) {
      const double relative = totals[term] > 0 ? sizes[term][k] * count * denser / totals[term] : 1;
      const double chance = std::min(1.0, (kEvenShare + ((1 - kEvenShare) * relative)) / denser);
      if (std::fmod(shift + (std::numbers::sqrt2 * static_cast<double>(first + k)), 1.0) >= chance) continue;
      for (std::size_t c = 0; c < kept.columns.size(); ++c)
        kept.columns[c].push_back(candidates[term].columns[c][k]);
      kept.weights.push_back(1 / std::sqrt(count * chance * denser));
    }
    system.load(term, std::move(kept));
  }
}

}  // namespace nlpinn::training
