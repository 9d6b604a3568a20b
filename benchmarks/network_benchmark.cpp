// The network's kernels on one core. Only the multiply-adds of the layers' matrix products count as work, so
// the share of the machine's rate also pays for the activations and the chain rule.

#include <benchmark/benchmark.h>
#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "machine.hpp"
#include "nlpinn/network/tile_network.hpp"

namespace nlpinn::network {
namespace {

/// Each point carries the wanted derivatives, and has `value_points` more beside it that carry a value alone:
/// a mirror image, or the nodes of a quadrature.
struct Case {
  std::string name;
  Architecture architecture;
  std::vector<Stream> wanted;
  int value_points = 0;
  int points = 0;  ///< in a tile; zero for the preferred number
};

std::vector<Case> cases() {
  using enum Activation;
  const Stream t{{{0, 0, 1}, 1}};
  const Stream xx{{{2}, 1}};
  const Stream xxx{{{3}, 1}};
  const Stream xy{{{1, 1}, 1}};
  const Stream laplacian{{{2}, 1}, {{0, 2}, 1}};
  return {{"rogue_5x20", {2, 4, 5, 20}, {xx, t}, 1},
          {"breather_6x40", {3, 5, 6, 40}, {xy, t}, 1},
          {"diffusion_5x200", {3, 1, 5, 200, kSinPlusCos, kSwish, 0.5, true}, {laplacian}, 0, 303},
          {"sine_3x16", {2, 2, 3, 16, kSine, kSine}, {xx, t}, 1},
          {"sine_4x32", {3, 3, 4, 32, kSine, kSine}, {xy, t}, 1},
          {"caputo_2x12", {3, 1, 2, 12}, {xx}, 19},
          {"caputo_3x24", {4, 1, 3, 24, kSine, kSine}, {laplacian}, 19},
          {"width_7", {2, 1, 4, 7}, {xx, t}},
          {"width_33", {2, 1, 4, 33}, {xx, t}},
          {"width_128", {2, 1, 4, 128}, {xx, t}},
          {"third_order_4x32", {2, 1, 4, 32}, {xxx, t}},
          {"few_points_5x20", {2, 4, 5, 20}, {xx, t}, 0, 10}};
}

std::vector<double> normal_numbers(std::size_t count) {
  std::vector<double> numbers(count);
  for (std::size_t k = 0; k < count; ++k) numbers[k] = Random(0).normal(k);
  return numbers;
}

/// One tile of a case, with a pass for the derivatives and one for the values.
class Tile {
 public:
  Tile(const Case& example, Precision precision)
      : example_(example), precision_(precision), layout_(example.wanted) {
    network_->set_parameters(xavier_parameters(example.architecture, Random(1)));
    forward(true);  // allocates the records
  }

  void forward(bool remember) {
    network_->forward(0, points_, inputs_.data(), outputs_.data(), remember);
    network_->forward(1, points_ * example_.value_points, inputs_.data(), outputs_.data(), remember);
  }

  void jets(benchmark::State& state) {
    while (state.KeepRunning()) forward(false);
    report(state, points_, weights_from(0));
  }

  void jets_and_gradient(benchmark::State& state) {
    while (state.KeepRunning()) {
      forward(true);
      for (const int pass : {0, 1}) network_->backward(pass, seeds_.data());
    }
    report(state, points_, (2 * weights_from(0)) + weights_from(1));
  }

  void jacobian_rows(benchmark::State& state) {
    constexpr int kMostRows = 64;
    const int rows = std::min(points_ / kLaneMultiple * kLaneMultiple, kMostRows);
    const int stride = rows + (kLaneMultiple / 2);
    std::vector<RowSegment> segments{{0, 0, seeds_.data()}};
    for (int k = 0; k < example_.value_points; ++k) segments.push_back({1, k * points_, seeds_.data()});
    hwy::AlignedVector<double> jacobian(example_.architecture.parameter_count() * stride);
    while (state.KeepRunning()) network_->jacobian_rows(segments, rows, jacobian.data(), stride);
    report(state, rows, weights_from(0) + weights_from(1));
  }

 private:
  [[nodiscard]] int tile_points() const {
    if (example_.points > 0) return example_.points;
    const int fitting = preferred_tile_size(example_.architecture, precision_) / streams_;
    return std::max(1, fitting / kLaneMultiple) * kLaneMultiple;
  }

  [[nodiscard]] double weights_from(int first_layer) const {
    const Architecture& architecture = example_.architecture;
    double weights = 0;
    for (int layer = first_layer; layer <= architecture.depth; ++layer) {
      weights += architecture.fan_in(layer) * architecture.fan_out(layer);
    }
    return weights;
  }

  void report(benchmark::State& state, int points, double multiply_adds) const {
    constexpr auto kRate = benchmark::Counter::kIsIterationInvariantRate;
    const double peak = precision_ == Precision::kFloat64 ? machine::multiply_rate<double>().flops
                                                          : machine::multiply_rate<float>().flops;
    machine::report(state, "flop", 2 * multiply_adds * points * streams_, peak);
    state.counters["points"] = {static_cast<double>(points), kRate};
  }

  Case example_;
  Precision precision_;
  JetLayout layout_;
  int streams_ = layout_.size() + example_.value_points;
  int points_ = tile_points();
  std::unique_ptr<TileNetwork> network_ =
      TileNetwork::create(example_.architecture, {layout_, JetLayout()}, precision_);
  std::vector<double> inputs_ = normal_numbers(points_ * streams_ * example_.architecture.inputs);
  std::vector<double> seeds_ = normal_numbers(points_ * streams_ * example_.architecture.outputs);
  std::vector<double> outputs_ = seeds_;
};

bool register_benchmarks() {
  for (const Case& example : cases()) {
    const auto add = [&](const std::string& stage, void (Tile::*run)(benchmark::State&),
                         Precision precision) {
      const std::string name =
          stage + '/' + example.name + (precision == Precision::kFloat64 ? "/float64" : "/float32");
      benchmark::RegisterBenchmark(name, [=](benchmark::State& state) {
        (Tile(example, precision).*run)(state);
      })->Unit(benchmark::kMicrosecond);
    };
    for (const Precision precision : {Precision::kFloat64, Precision::kFloat32}) {
      add("jets", &Tile::jets, precision);
      add("jets_and_gradient", &Tile::jets_and_gradient, precision);
    }
    if (example.points == 0) add("jacobian_rows", &Tile::jacobian_rows, Precision::kFloat64);
  }
  return true;
}

[[maybe_unused]] const bool kRegistered = register_benchmarks();

}  // namespace
}  // namespace nlpinn::network
