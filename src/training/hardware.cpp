#include "hardware.hpp"

#include <ATen/detail/CUDAHooksInterface.h>

#include "nlpinn/input_error.hpp"

namespace nlpinn::training {

residual::Hardware choose_hardware(const problem::Settings::Method& method, int threads) {
  residual::Hardware hardware{.engine = method.engine, .precision = method.precision, .threads = threads};
  if (method.device == problem::Device::kCpu) return hardware;

  if (!at::detail::getCUDAHooks().hasCUDA()) {
    throw InputError(
        "method.device is \"cuda\", but there is no GPU here, or this program was built with a LibTorch for "
        "the CPU alone\nlikely fix: method.device = \"cpu\", or build with LibTorch for CUDA and ask for a "
        "GPU");
  }
  hardware.engine = problem::Engine::kTensors;
  hardware.device = at::kCUDA;  // the current one, which the study has chosen for this rank
  return hardware;
}

}  // namespace nlpinn::training
