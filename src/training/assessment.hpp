#pragma once

// What can be said of a solution without knowing the true one.

#include <vector>

#include "attempt.hpp"
#include "nlpinn/training/report.hpp"

namespace nlpinn::training {

/// The solution at earlier residuals. How far it has moved since, for how much residual, tells how strongly
/// the problem amplifies a residual into an error.
class Trail {
 public:
  /// Keeps the model's values if its residual is well below the last kept.
  void record(const Setup& setup, const residual::Model& model, double residual);

  /// The relative L2 error of each field, for a model at this residual.
  [[nodiscard]] std::vector<double> estimate(const Setup& setup, const residual::Model& model,
                                             double residual) const;

  static void visit(auto& self, const auto& archive) {
    archive("trail.residuals", self.residuals_);
    archive("trail.values", self.values_);
  }

 private:
  std::vector<double> residuals_;
  std::vector<double> values_;  ///< [record][component][point]
};

struct Assessment {
  double residual = 0;               ///< of the problem as stated, on fresh points
  std::vector<double> mean_squares;  ///< by group
  std::vector<double> worst_point;   ///< where the equations' residual is largest
  double peak = 0;  ///< the largest departure of a field from its data, in units of its scale

  // The rest needs a Gram matrix, and is NaN or empty for a network too large for one.
  double amplification = NAN;  ///< the most that a smooth change of the fields exceeds the residual it causes
  bool undetermined = false;   ///< whether the statements leave the solution open
  std::vector<double> noise_error;  ///< relative L2 by field, from the noise of the data and any smoothing
  std::vector<UnknownEstimate> unknowns;
  std::vector<double> correlation;
};

/// Collective.
Assessment assess(const Workshop& workshop, const Design& design, const Balance& balance,
                  const residual::Model& model);

}  // namespace nlpinn::training
