#pragma once

#include <ATen/TensorOperators.h>
#include <ATen/core/Tensor.h>

namespace nlpinn {

/// The largest difference, relative to the largest expected entry.
inline double relative_error(const at::Tensor& actual, const at::Tensor& expected) {
  return ((actual - expected).abs().max() / expected.abs().max()).item<double>();
}

}  // namespace nlpinn
