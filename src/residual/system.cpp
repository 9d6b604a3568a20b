#include "nlpinn/residual/system.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "nlpinn/optimize/tensors.hpp"

namespace nlpinn::residual {

using optimize::to_tensor;
using optimize::to_vector;

int data_inputs(const Terms& terms, const Term& term) {
  if (!term.table) return 0;
  return 2 * static_cast<int>(std::ranges::count_if(terms.groups, [&](const Group& group) {
           return group.kind == Group::Kind::kObservation && group.table == *term.table;
         }));
}

System::System(const Terms& terms, const Model& model, Derivatives derivatives, const Hardware& hardware,
               const Collective& ranks, Seconds& seconds)
    : ranks_(ranks), seconds_(seconds), threads_(hardware.threads), sizes_(terms.terms.size()) {
  const Timer timer(seconds_["set-up"]);
  for (const auto& term : terms.terms) {
    rows_.push_back(term.rows);
    stencils_.push_back(compile(terms.graph, term.residuals, data_inputs(terms, term), model, derivatives));
  }
  engine_ = hardware.engine == problem::Engine::kTensors
                ? make_tensor_engine(stencils_, model.architecture, hardware.precision, hardware.device)
                : make_tile_engine(stencils_, model.architecture, hardware.precision, hardware.threads);
  set_weights(std::vector<double>(terms.groups.size(), 1));
}

void System::load(std::size_t term, Sample sample) {
  const Timer timer(seconds_["sampling"]);
  sizes_[term] = sample.size();
  engine_->load(term, std::move(sample));
}

Scales System::scales_for(const std::vector<double>& weights) const {
  Scales scales;
  for (const auto& rows : rows_) {
    auto& factors = scales.emplace_back();
    for (const auto& row : rows) factors.push_back(std::sqrt(weights[row.group] * row.share));
  }
  return scales;
}

void System::set_weights(const std::vector<double>& weights) {
  weights_ = weights;
  anticipated_ = {};
  scales_ = scales_for(weights);
}

at::Tensor System::sum_over_ranks(const at::Tensor& values) {
  if (ranks_.size() == 1) return values;
  const Timer timer(seconds_["communication"]);
  const at::Tensor host = values.cpu();
  ranks_.sum({host.data_ptr<double>(), static_cast<std::size_t>(host.numel())});
  return host.to(values.device());
}

std::vector<std::pair<std::int64_t, std::int64_t>> System::rows_of(int group) const {
  std::vector<std::pair<std::int64_t, std::int64_t>> ranges;
  std::int64_t first = 0;
  for (std::size_t term = 0; term < rows_.size(); ++term) {
    for (const auto& row : rows_[term]) {
      if (row.group == group) ranges.emplace_back(first, first + sizes_[term]);
      first += sizes_[term];
    }
  }
  return ranges;
}

std::vector<double> System::mean_squares(const at::Tensor& x) {
  const Timer timer(seconds_["validation"]);
  std::vector<double> means(weights_.size(), 1);
  const auto values = to_vector(engine_->residuals(x, scales_for(means)));
  for (int group = 0; group < std::ssize(means); ++group) {
    means[group] = 0;
    for (const auto& [first, last] : rows_of(group)) {
      means[group] +=
          std::transform_reduce(values.begin() + first, values.begin() + last, values.begin() + first, 0.0);
    }
  }
  ranks_.sum(means);
  return means;
}

Columns System::stencil_squares(const at::Tensor& x) {
  const Timer timer(seconds_["sampling"]);
  const auto values = to_vector(engine_->residuals(x, scales_));
  Columns squares;
  auto value = values.begin();
  for (std::size_t term = 0; term < rows_.size(); ++term) {
    auto& sums = squares.emplace_back(sizes_[term]);
    for (std::size_t row = 0; row < rows_[term].size(); ++row) {
      for (double& sum : sums) {
        sum += *value * *value;
        ++value;
      }
    }
  }
  return squares;
}

optimize::Evaluation System::evaluate(const at::Tensor& x) {
  if (anticipated_.gradient.defined()) return std::exchange(anticipated_, {});
  at::Tensor sums;
  {
    const Timer timer(seconds_["gradients"]);
    sums = engine_->evaluate(x, scales_);
  }
  sums = sum_over_ranks(sums);
  const auto squares = to_vector(sums.slice(0, x.numel()));
  double loss = 0;
  auto square = squares.begin();
  for (const auto& rows : rows_) {
    for (const auto& row : rows) loss += weights_[row.group] * row.share * *square++;
  }
  return {loss, sums.slice(0, 0, x.numel()).mul_(2)};
}

at::Tensor System::residuals(const at::Tensor& x) {
  const Timer timer(seconds_["residuals"]);
  return engine_->residuals(x, scales_);
}

double System::dot(const at::Tensor& a, const at::Tensor& b) {
  return sum_over_ranks(a.dot(b).reshape({1})).item<double>();
}

at::Tensor System::pull_back(const at::Tensor& x, const at::Tensor& y) {
  at::Tensor part;
  {
    const Timer timer(seconds_["gradients"]);
    part = engine_->pull_back(x, scales_, y.contiguous());
  }
  return sum_over_ranks(part);
}

at::Tensor System::form_gram(const at::Tensor& x) {
  const Timer timer(seconds_["Gram matrix"]);
  if (!gram_) gram_.emplace(x.numel());
  gram_->clear();
  engine_->add_gram(x, scales_, *gram_);
  gram_->finish(ranks_);
  return to_tensor(gram_->diagonal(), x.device());
}

bool System::factor(const at::Tensor& damping) {
  const Timer timer(seconds_["factorisation"]);
  return cholesky_.factor(*gram_, to_vector(damping), ranks_, threads_);
}

at::Tensor System::solve(const at::Tensor& b) {
  const Timer timer(seconds_["factorisation"]);
  auto solution = to_vector(b);
  // One rank solves, so that all have the same bits whatever their processors.
  if (ranks_.rank() == 0) cholesky_.solve(solution);
  ranks_.broadcast(solution, 0);
  return to_tensor(solution, b.device());
}

}  // namespace nlpinn::residual
