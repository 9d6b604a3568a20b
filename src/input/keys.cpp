#include "input/keys.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <ranges>

#include "input/presets.hpp"
#include "input/text_file.hpp"

namespace nlpinn::input {
namespace {

using problem::refuse;
using Names = std::vector<std::string>;  ///< of an enumeration's values, in its order

const Names kOptimizers(problem::kOptimizerNames.begin(), problem::kOptimizerNames.end());
const Names kActivations{"tanh", "swish", "sine", "sin-plus-cos", "sigmoid", "relu"};
constexpr double kMaxCount = 1e12;

/// "L-BFGS" and "gauss_newton" are spelt well enough.
std::string letters_of(std::string_view word) {
  std::string letters = lower_case(word);
  std::erase_if(letters, [](char c) { return c == '-' || c == '_' || c == ' '; });
  return letters;
}

std::size_t choose(const Node& node, std::string_view word, const Names& names) {
  const auto found = std::ranges::find(names, letters_of(word), letters_of);
  if (found == names.end()) {
    refuse(node.text, fmt::format("'{}' cannot be '{}'", node.name(), word),
           problem::did_you_mean(word, names));
  }
  return found - names.begin();
}

std::string listed(const Names& names) { return fmt::format("`{}`", fmt::join(names, "`, `")); }

template <typename T>
struct Plain {
  using Type = T;
  static const T* get(const T& member) { return &member; }
};

template <typename T>
struct Plain<std::optional<T>> {
  using Type = T;
  static const T* get(const std::optional<T>& member) { return member ? &*member : nullptr; }
};

template <typename Member, typename Parse, typename Show>
Key make_key(const char* name, Member& member, std::string values, const char* help, const Parse& parse,
             const Show& show) {
  using Type = typename Plain<Member>::Type;
  return {name, std::move(values), help,
          [&member, initial = member, parse](const Node& node, const Reader& reader) {
            member = node.is("auto") ? initial : Member(static_cast<Type>(parse(node, reader)));
          },
          [&member, show] {
            const Type* set = Plain<Member>::get(member);
            return set != nullptr ? show(*set) : Value{"auto"};
          }};
}

template <typename Member>
Key integer(const char* name, Member& member, Range range, const char* help) {
  return make_key(
      name, member, fmt::format("whole, from {:g} to {:g}", range.low, range.high), help,
      [range](const Node& node, const Reader& reader) { return reader.integer(node, range); },
      [](auto value) { return Value{static_cast<std::int64_t>(value)}; });
}

template <typename Member>
Key number(const char* name, Member& member, Range range, const char* help) {
  return make_key(
      name, member, range.describe(), help,
      [range](const Node& node, const Reader& reader) { return reader.number(node, range); },
      [](double value) { return Value{value}; });
}

template <typename Member>
Key choice(const char* name, Member& member, const Names& names, const char* help) {
  return make_key(
      name, member, listed(names), help,
      [names](const Node& node, const Reader&) { return choose(node, node.as_text().text, names); },
      [names](auto value) { return Value{names.at(static_cast<std::size_t>(value))}; });
}

Key flag(const char* name, bool& member, const char* help) {
  Key key = choice(name, member, {"false", "true"}, help);
  key.write = [&member] { return Value{member}; };
  return key;
}

std::string read_preset(const Node& node, const Reader& /*reader*/) {
  return preset_names()[choose(node, node.as_text().text, preset_names())];
}

std::vector<problem::Stage> read_stages(const Node& node, const Reader& reader) {
  std::vector<problem::Stage> stages;
  for (const Node& item : node.as_list()) {
    for (const auto part : std::views::split(item.as_text().text, ',')) {
      const std::string_view word(part.begin(), part.end());
      const auto colon = word.find(':');
      problem::Stage& stage = stages.emplace_back();
      stage.optimizer =
          static_cast<problem::Optimizer>(choose(item, trim(word.substr(0, colon)), kOptimizers));
      if (colon == std::string_view::npos) continue;
      Node count = item;
      count.text.text = word.substr(colon + 1);
      stage.iterations = reader.integer(count, {1, kMaxCount});
    }
  }
  if (stages.empty()) refuse(node.key, "no optimizer is named", "use one of: " + listed(kOptimizers));
  return stages;
}

Value show_stages(const std::vector<problem::Stage>& stages) {
  Value::Array words;
  for (const problem::Stage& stage : stages) {
    const std::string& name = kOptimizers.at(static_cast<std::size_t>(stage.optimizer));
    words.push_back({stage.iterations ? fmt::format("{}:{}", name, *stage.iterations) : name});
  }
  if (words.size() > 1) return {words};
  return words.empty() ? Value{"auto"} : words.front();
}

std::string read_path(const Node& node, const Reader& reader) { return reader.file(node).string(); }

Value show_text(const std::string& text) { return {text}; }

}  // namespace

std::vector<Key> bind_keys(problem::Settings& settings) {
  auto& method = settings.method;
  auto& network = settings.network;
  auto& points = settings.points;
  auto& run = settings.run;
  return {
      make_key("method.preset", method.preset, listed(preset_names()),
               "A published method. It fills in the keys that are not given.", read_preset, show_text),
      make_key(
          "method.optimizer", method.stages, listed(kOptimizers) + ", or stages of them",
          "Stages run in turn: `[\"adam:5000\", \"lbfgs:2000\", \"gauss-newton\"]`. One without a count runs "
          "until it makes no progress.",
          read_stages, show_stages),
      choice("method.reflection", method.reflection, {"exact", "penalty"},
             "Read the network at the mirrored point, or add outputs that a symmetry loss ties to it."),
      choice("method.time_scheme", method.time_scheme, {"quadrature", "l1", "pqi"},
             "The rule for `caputo` and `hadamard`."),
      integer("method.time_steps", method.time_steps, {2, 10000}, "The steps of `l1` and `pqi`."),
      choice("method.precision", method.precision, {"float64", "float32"}, "The arithmetic of the network."),
      choice("method.device", method.device, {"cpu", "cuda"}, "Where the network runs."),
      choice("method.engine", method.engine, {"tiles", "tensors"},
             "Vector kernels, or LibTorch operations. `cuda` implies `tensors`."),
      choice("method.conditions", method.conditions, {"auto", "built-in", "loss"},
             "Whether initial and Dirichlet data are built into the output or are terms of the loss."),
      choice("method.loss_weights", method.loss_weights,
             {"auto", "uniform", "pooled", "adaptive", "adaptive-weighted"},
             "From the statements' sizes; all 1; all 1 with one mean for all conditions; from gradients; "
             "from weighted gradients."),
      number("method.learning_rate", method.learning_rate, kPositive, "Adam's first step size."),
      number("method.learning_rate_decay", method.learning_rate_decay, {0, 1, true},
             "The factor by which the rate falls, smoothly, in every `decay_steps` iterations."),
      integer("method.decay_steps", method.decay_steps, {1, kMaxCount}, "See `learning_rate_decay`."),
      integer("method.lbfgs_history", method.lbfgs_history, {1, 10000}, "The pairs that L-BFGS remembers."),

      integer("network.depth", network.depth, {1, 64}, "Hidden layers."),
      integer("network.width", network.width, {1, 4096}, "Neurons in each hidden layer."),
      choice("network.activation", network.activation, kActivations, "Of the hidden layers."),
      choice("network.first_activation", network.first_activation, kActivations,
             "Of the first hidden layer, where it differs."),
      number("network.sin_plus_cos_scale", network.sin_plus_cos_scale, kPositive,
             "The m of `m*(sin(z) + cos(z))`."),
      flag("network.residual_blocks", network.residual_blocks,
           "Each hidden layer after the first adds its input to its output."),
      choice("network.initialization", network.initialization, {"auto", "xavier"},
             "Scales and features that suit the problem, or a plain network of the axes."),

      integer(
          "points.interior", points.interior, {1, 1e9},
          "Points where the equations are imposed, over all ranks. Each node of an `l1` or `pqi` time line "
          "counts; mirror images and quadrature nodes do not."),
      integer("points.boundary", points.boundary, {0, 1e9}, "Initial and side points together."),
      choice("points.sampling", points.sampling, {"adaptive", "latin-hypercube"},
             "Redrawn towards large residuals, or drawn once."),

      integer("run.seed", run.seed, {0, 9e18}, "Repeat k uses `seed + k`."),
      integer("run.repeats", run.repeats, {1, 10000}, "Runs of each setting."),
      integer("run.ranks_per_run", run.ranks_per_run, {1, 1e6}, "The ranks that share one run."),
      integer("run.threads", run.threads, {1, 4096}, "Threads of each rank."),
      number("run.tolerance", run.tolerance, kNotNegative,
             "Stop when the relative residual on fresh points is below it. With 0, train on until a limit."),
      number("run.max_seconds", run.max_seconds, kNotNegative, "A limit on one run, counted across resumes."),
      integer("run.max_iterations", run.max_iterations, {0, kMaxCount},
              "A limit on one run, over all its stages."),
      flag("run.keep_last", run.keep_last, "End with the last state instead of the best."),
      number("run.checkpoint_seconds", run.checkpoint_seconds, kNotNegative, "The time between checkpoints."),
      make_key("run.start_from", run.start_from, "a path", "An earlier result, whose weights start the run.",
               read_path, show_text),
  };
}

}  // namespace nlpinn::input
