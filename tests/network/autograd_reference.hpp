#pragma once

#include <ATen/core/Tensor.h>

#include <ostream>
#include <string>
#include <vector>

#include "nlpinn/network/architecture.hpp"
#include "nlpinn/network/jet_layout.hpp"
#include "support/relative_error.hpp"

namespace nlpinn::network {

/// A network and the derivatives wanted of it.
struct Example {
  std::string name;
  Architecture architecture;
  std::vector<Stream> wanted;
};

inline std::ostream& operator<<(std::ostream& out, const Example& example) { return out << example.name; }

/// Every activation, with widths that fill no tile and derivatives up to the highest order.
std::vector<Example> examples();

/// What LibTorch's nested autograd gives for a network of nonlinear features at seeded points, in float64.
class AutogradReference {
 public:
  AutogradReference(const Architecture& architecture, const JetLayout& layout, int points);

  /// The gradient of sum(seeds * outputs) over `count` points from `first` on.
  [[nodiscard]] at::Tensor gradient(int first, int count) const;

  at::Tensor parameters;
  at::Tensor inputs;   ///< [stream][input][point]
  at::Tensor outputs;  ///< [stream][output][point]
  at::Tensor seeds;    ///< like the outputs

 private:
  at::Tensor variables_;
  at::Tensor weighted_outputs_;
};

inline double tolerance(Precision precision) { return precision == Precision::kFloat64 ? 1e-13 : 3e-5; }

}  // namespace nlpinn::network
