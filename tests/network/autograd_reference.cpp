#include "network/autograd_reference.hpp"

#include <ATen/Parallel.h>
#include <ATen/TensorOperators.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/stack.h>
#include <torch/csrc/autograd/autograd.h>

namespace nlpinn::network {
namespace {

constexpr int kAxes = 3;

at::Tensor normal(at::IntArrayRef shape, std::uint64_t seed) {
  at::Tensor tensor = at::empty(shape, at::kDouble);
  const Random random(seed);
  auto* data = tensor.data_ptr<double>();
  for (std::int64_t k = 0; k < tensor.numel(); ++k) data[k] = random.normal(k);
  return tensor;
}

at::Tensor activate(const Architecture& architecture, int layer, const at::Tensor& z) {
  switch (layer == 0 ? architecture.first_activation : architecture.activation) {
    case Activation::kTanh:
      return z.tanh();
    case Activation::kSwish:
      return z * z.sigmoid();
    case Activation::kSine:
      return z.sin();
    case Activation::kSinPlusCos:
      return architecture.sin_plus_cos_scale * (z.sin() + z.cos());
    case Activation::kSigmoid:
      return z.sigmoid();
    case Activation::kRelu:
      break;
  }
  return z.relu();
}

at::Tensor evaluate(const Architecture& architecture, const at::Tensor& parameters, at::Tensor h) {
  for (int layer = 0;; ++layer) {
    const int units = architecture.fan_out(layer);
    const std::int64_t biases = architecture.bias_offset(layer);
    const at::Tensor weights =
        parameters.slice(0, architecture.weight_offset(layer), biases).view({units, -1});
    at::Tensor z = weights.mm(h) + parameters.narrow(0, biases, units).unsqueeze(1);
    if (layer == architecture.depth) return z;
    const at::Tensor activated = activate(architecture, layer, z);
    h = architecture.residual_blocks && layer > 0 ? h + activated : activated;
  }
}

at::Tensor gradient_of_sum(const at::Tensor& values, const at::Tensor& variables, bool differentiable) {
  return torch::autograd::grad({values.sum()}, {variables}, {}, true, differentiable)[0];
}

/// [stream][row][point], from rows of values that depend on points [axis][point].
at::Tensor jets(const JetLayout& layout, const at::Tensor& values, const at::Tensor& points) {
  std::vector<at::Tensor> rows;
  for (const Stream& stream : layout.streams()) {
    for (const at::Tensor& row : values.unbind(0)) {
      at::Tensor sum = 0 * row;
      for (const auto& [index, weight] : stream) {
        at::Tensor derivative = row;
        for (int axis = 0; axis < kAxes; ++axis) {
          for (int k = 0; k < index[axis]; ++k) derivative = gradient_of_sum(derivative, points, true)[axis];
        }
        sum = sum + weight * derivative;
      }
      rows.push_back(sum);
    }
  }
  return at::stack(rows).view({layout.size(), values.size(0), values.size(1)});
}

Stream d(std::uint8_t x, std::uint8_t y = 0, std::uint8_t t = 0) { return {{{x, y, t}, 1}}; }

}  // namespace

std::vector<Example> examples() {
  using enum Activation;
  const Stream laplacian{{{2, 0, 0}, 1}, {{0, 2, 0}, 0.7}};
  const Stream three_squares{{{2, 0, 0}, 1}, {{0, 2, 0}, 0.7}, {{0, 0, 2}, -2}};
  const Stream first_sum{{{1, 0, 0}, 1}, {{0, 1, 0}, -3}};
  const Stream mixed_orders{{{0, 0, 1}, 2}, {{2, 1, 0}, -0.5}, {{1, 0, 0}, 3}};
  return {{"Value", {2, 3, 2, 9, kTanh, kTanh}, {}},
          {"OneFirst", {2, 1, 2, 4, kTanh, kSine}, {d(0, 1)}},
          {"TwoFirsts", {2, 1, 2, 5, kSine, kTanh}, {d(0, 1), d(1)}},
          {"ThreeFirsts", {2, 1, 2, 6, kTanh, kSwish}, {d(0, 1), d(1), d(0, 0, 1)}},
          {"TwoSquaresAndAFirst", {3, 2, 2, 8, kSine, kSine}, {laplacian, d(0, 0, 1)}},
          {"ThreeSquares", {3, 1, 2, 6, kTanh, kTanh}, {three_squares}},
          {"ThreeSquaresAndAFirst", {3, 1, 2, 6, kTanh, kTanh}, {three_squares, first_sum}},
          {"SquareMinusFirst", {3, 1, 2, 6, kTanh, kTanh}, {{{{2}, 0.3}, {{0, 0, 1}, -1}}}},
          {"TwoSecondStreams", {3, 1, 2, 6, kTanh, kTanh}, {d(2), d(0, 2)}},
          {"WideEnds", {70, 65, 1, 67, kTanh, kTanh}, {}},
          {"OneUnit", {1, 1, 1, 1, kSine, kSine}, {d(2)}},
          {"TanhSecondOrder", {2, 4, 3, 20, kTanh, kTanh}, {d(2), d(0, 0, 1)}},
          {"MoreInputsAndOutputsThanUnits", {13, 7, 2, 3, kSigmoid, kSine}, {d(1, 1), d(0, 0, 1)}},
          {"ResidualLaplacian", {3, 1, 3, 33, kSinPlusCos, kSwish, 0.4, true}, {laplacian}},
          {"Wide", {3, 2, 3, 182, kSine, kTanh, 0.5, true}, {laplacian}},
          {"SumOfMixedOrders", {4, 2, 2, 7, kSwish, kTanh}, {mixed_orders, laplacian, d(2)}},
          {"Relu", {2, 1, 2, 10, kRelu, kRelu}, {d(2), d(0, 1)}},
          {"FourthMixed", {3, 1, 2, 5, kSinPlusCos, kSigmoid}, {d(2, 1, 1)}},
          {"TanhSixth", {1, 1, 1, 6, kTanh, kTanh}, {d(6)}},
          {"SwishSixth", {2, 1, 1, 5, kSwish, kSwish}, {d(4, 2)}},
          {"SineSixth", {1, 1, 2, 4, kSine, kSinPlusCos}, {d(6)}}};
}

AutogradReference::AutogradReference(const Architecture& architecture, const JetLayout& layout, int points) {
  at::set_num_threads(1);
  parameters = normal({architecture.parameter_count()}, 1) / std::sqrt(architecture.width + 1);
  variables_ = parameters.clone().requires_grad_();
  const at::Tensor axes = normal({kAxes, points}, 2).requires_grad_();
  const at::Tensor features = (0.6 * normal({architecture.inputs, kAxes}, 3)).mm(axes).sin();
  const at::Tensor output_jets = jets(layout, evaluate(architecture, variables_, features), axes);
  inputs = jets(layout, features, axes).detach();
  outputs = output_jets.detach();
  seeds = normal(outputs.sizes(), 4);
  weighted_outputs_ = seeds * output_jets;
}

at::Tensor AutogradReference::gradient(int first, int count) const {
  return gradient_of_sum(weighted_outputs_.narrow(2, first, count), variables_, false);
}

}  // namespace nlpinn::network
