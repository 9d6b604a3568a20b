#pragma once

// The weights of the groups in the loss, and the relative residual, which ignores them.

#include <algorithm>
#include <vector>

#include "nlpinn/residual/system.hpp"
#include "setup.hpp"

namespace nlpinn::training {

class Balance {
 public:
  Balance(const Setup& setup, std::vector<residual::Group> groups);

  [[nodiscard]] const std::vector<residual::Group>& groups() const { return groups_; }

  /// `equations` is a further factor on the equations.
  [[nodiscard]] std::vector<double> weights(double equations = 1) const;
  /// Before any has followed the model or the noise.
  [[nodiscard]] std::vector<double> first_weights() const;

  /// A group's part of the squared relative residual. Penalties and the misfit of noisy data have none.
  [[nodiscard]] double relative_square(std::size_t group, const std::vector<double>& mean_squares) const;
  [[nodiscard]] double residual(const std::vector<double>& mean_squares) const;
  /// A measure by which to compare models: every group counts, the misfit of noisy data too.
  [[nodiscard]] double total(const std::vector<double>& mean_squares) const;

  [[nodiscard]] bool is_adaptive() const;
  /// Updates the weights from the statistics of the gradients (Wang, Teng and Perdikaris), and returns the
  /// evaluation at x under the new ones. Collective.
  optimize::Evaluation adapt(residual::System& system, const at::Tensor& x);

  /// Measures the equations against their terms in this model, where those are the larger. Collective.
  void follow_terms(const residual::Model& model, const Collective& ranks);

  /// Finds the observed columns whose misfit is noise, and weights them so that the network does not fit it
  /// at the equations' expense. Call it at intervals, with the training loss. Collective.
  void follow_noise(const residual::Model& model, const std::vector<double>& mean_squares, double loss,
                    const Collective& ranks);

  /// The variance of a group's noise, or 0.
  [[nodiscard]] double noise(std::size_t group) const { return noise_[group]; }
  /// How many values an observed column holds; 0 for any other group.
  [[nodiscard]] double measured_rows(std::size_t group) const { return measured_rows_[group]; }
  /// The least that noise has made of a weight.
  [[nodiscard]] double least_factor() const { return std::ranges::min(factors_); }
  [[nodiscard]] bool is_noisy() const;
  /// The relative residual below which the noise alone limits the result; 0 until the weights have settled.
  [[nodiscard]] double noise_floor() const;

  static void visit(auto& self, const auto& archive) {
    archive("balance.factors", self.factors_);
    archive("balance.sizes", self.sizes_);
    archive("balance.noise", self.noise_);
    archive("balance.misfits", self.misfits_);
    archive("balance.noisy_rounds", self.noisy_rounds_);
  }

 private:
  [[nodiscard]] double size_squared(std::size_t group) const;
  [[nodiscard]] double weight_for(std::size_t group, double size) const;
  [[nodiscard]] double base(std::size_t group) const { return weight_for(group, sizes_[group]); }
  [[nodiscard]] const problem::Column& column(std::size_t group) const;

  const Setup& setup_;
  std::vector<residual::Group> groups_;
  std::vector<double> given_;  ///< the user's weights
  std::vector<double> measured_rows_;
  std::vector<double> sizes_;
  std::vector<double> factors_;
  std::vector<double> noise_;
  std::vector<double> misfits_;  ///< at the last follow_noise()
  int noisy_rounds_ = 0;
};

}  // namespace nlpinn::training
