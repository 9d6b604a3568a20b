#include "training/unknown_track.hpp"

#include <cmath>
#include <string>

namespace nlpinn::training {
namespace {

constexpr std::size_t kIterations = 30;
/// Of the length of its path, which a parameter that scatters mostly retraces.
constexpr double kMostDrift = 0.4;

}  // namespace

void UnknownTrack::record(std::span<const double> unknowns, double loss) {
  if (unknowns.empty() || !std::isnormal(loss)) return;
  columns_["loss"].push_back(loss);
  for (std::size_t k = 0; k < unknowns.size(); ++k) columns_[std::to_string(k)].push_back(unknowns[k]);
  for (auto& [name, column] : columns_) {
    if (column.size() > kIterations) column.erase(column.begin());
  }
}

void UnknownTrack::average(std::span<double> unknowns) const {
  const std::vector<double>& losses = columns_.at("loss");
  for (std::size_t k = 0; k < unknowns.size(); ++k) {
    const std::vector<double>& values = columns_.at(std::to_string(k));
    double path = 0;
    double weights = 0;
    double shift = 0;
    for (std::size_t step = 0; step < values.size(); ++step) {
      if (step > 0) path += std::abs(values[step] - values[step - 1]);
      weights += 1 / losses[step];
      shift += (values[step] - unknowns[k]) / losses[step];
    }
    if (std::abs(values.back() - values.front()) < kMostDrift * path) unknowns[k] += shift / weights;
  }
}

}  // namespace nlpinn::training
