#pragma once

#include <span>
#include <vector>

#include "nlpinn/arrays.hpp"

namespace nlpinn::training {

/// The unknowns' parameters in the latest iterations. Each draw of points has a minimum of its own, so they
/// scatter about the true ones, and their mean is closer than the last.
class UnknownTrack {
 public:
  void record(std::span<const double> unknowns, double loss);

  [[nodiscard]] bool empty() const { return columns_.empty(); }
  /// Replaces each that scatters by its mean, weighted inversely to the loss. One that still drifts stays.
  /// Needs a record.
  void average(std::span<double> unknowns) const;

  static void visit(auto& self, const auto& archive) { archive("track", self.columns_); }

 private:
  Arrays columns_;  ///< "loss", and each unknown by its number
};

}  // namespace nlpinn::training
