#pragma once

// How to solve a problem. Members mirror the keys of the input file. An empty optional is chosen by the
// program from the problem, and may change during a run; a preset has already filled in its keys.

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "nlpinn/activation.hpp"

namespace nlpinn::problem {

enum class Optimizer : std::uint8_t { kGaussNewton, kAdam, kLbfgs };
inline constexpr std::array kOptimizerNames{"gauss-newton", "adam", "lbfgs"};
enum class Reflection : std::uint8_t { kExact, kPenalty };
enum class TimeScheme : std::uint8_t { kQuadrature, kL1, kPqi };
enum class Device : std::uint8_t { kCpu, kCuda };

/// Tensor operations are the only engine on a GPU; on the CPU they serve to test it.
enum class Engine : std::uint8_t { kTiles, kTensors };

/// Whether Dirichlet and initial data are built into the network's output, where they allow it.
enum class Conditions : std::uint8_t { kAuto, kBuiltIn, kLoss };

enum class LossWeights : std::uint8_t {
  kAuto,             ///< from the scales of the statements and the noise of the data
  kUniform,          ///< the plain sum of mean squares
  kPooled,           ///< the same, with one mean for all conditions
  kAdaptive,         ///< from the statistics of the gradients
  kAdaptiveWeighted  ///< the same, of the weighted terms
};

enum class Sampling : std::uint8_t {
  kAdaptive,       ///< redrawn as training goes, with more points where the residual is large
  kLatinHypercube  ///< drawn once
};

enum class Initialization : std::uint8_t {
  kAuto,   ///< with scaled fields, and features that suit the problem
  kXavier  ///< a plain network of the axes, each mapped to [-1, 1]
};

/// One of the optimisers that run in turn. Without a count, it runs until it makes no more progress.
struct Stage {
  Optimizer optimizer = Optimizer::kGaussNewton;
  std::optional<std::int64_t> iterations;
};

struct Settings {
  struct Method {
    std::string preset = "auto";
    std::vector<Stage> stages;  ///< method.optimizer; empty: Gauss-Newton, or L-BFGS where that cannot fit
    Reflection reflection = Reflection::kExact;
    TimeScheme time_scheme = TimeScheme::kQuadrature;
    int time_steps = 100;
    Precision precision = Precision::kFloat64;
    Device device = Device::kCpu;
    Engine engine = Engine::kTiles;
    Conditions conditions = Conditions::kAuto;
    LossWeights loss_weights = LossWeights::kAuto;
    double learning_rate = 1e-3;
    double learning_rate_decay = 1;  ///< the factor by which the rate falls every `decay_steps`, smoothly
    std::int64_t decay_steps = 1000;
    int lbfgs_history = 50;
  } method;

  struct Network {
    std::optional<int> depth;
    std::optional<int> width;
    std::optional<Activation> activation;
    std::optional<Activation> first_activation;  ///< empty: the same as the others
    double sin_plus_cos_scale = 0.5;
    bool residual_blocks = false;
    Initialization initialization = Initialization::kAuto;
  } network;

  struct Points {
    std::optional<std::int64_t> interior;
    std::optional<std::int64_t> boundary;
    Sampling sampling = Sampling::kAdaptive;
  } points;

  /// By the name of a statement or of a set of observations: a factor on its mean square in the loss.
  std::map<std::string, double> weights;

  struct Run {
    std::uint64_t seed = 0;
    int repeats = 1;
    std::optional<int> ranks_per_run;
    std::optional<int> threads;
    std::optional<double> tolerance;
    std::optional<double> max_seconds;
    std::optional<std::int64_t> max_iterations;
    bool keep_last = false;  ///< end with the last state instead of the best
    double checkpoint_seconds = 300;
    std::optional<std::string> start_from;  ///< an earlier result, whose weights start this run
  } run;

  struct Output {
    std::vector<std::int64_t> grid;  ///< points along each axis, ends included
  } output;
};

}  // namespace nlpinn::problem
