#pragma once

// What one core of this machine can do, measured on first use. Benchmarks give their speed as a share of it.

#include <ATen/Parallel.h>
#include <ATen/ops/mm.h>
#include <ATen/ops/ones.h>
#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <ctime>
#include <limits>
#include <map>
#include <string>
#include <vector>

namespace nlpinn::machine {

struct MultiplyRate {
  double flops = 0;    ///< per second: the better of BLAS and a loop in registers
  std::string source;  ///< which of them that is
  double blas_flops = 0;
};

/// Gives the work of an iteration as a rate, and as a percentage of the machine's.
inline void report(benchmark::State& state, const char* unit, double work, double machine_rate) {
  constexpr auto kRate = benchmark::Counter::kIsIterationInvariantRate;
  state.counters[unit] = {work, kRate};
  state.counters["percent"] = {100 * work / machine_rate, kRate};
}

namespace detail {

/// The shortest of several runs, in this thread's own time, so that other jobs disturb it little.
template <class Work>
double best_seconds(int runs, const Work& work) {
  const auto now = [] {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) + (1e-9 * static_cast<double>(time.tv_nsec));
  };
  double best = std::numeric_limits<double>::infinity();
  for (int run = 0; run < runs; ++run) {
    const double start = now();
    work();
    best = std::min(best, now() - start);
  }
  return best;
}

/// Independent chains of multiply-adds that touch no memory. Returns the operations done.
struct RegisterLoop {
  template <class Vector, class T>
  [[gnu::always_inline]] static double run(T seed) {
    constexpr int kChains = 12;
    constexpr int kRounds = 400'000;
    const Vector factor = Vector{} + seed;
    Vector chains[kChains];
#pragma GCC unroll 12
    for (int k = 0; k < kChains; ++k) chains[k] = Vector{} + static_cast<T>(k);
    for (int round = 0; round < kRounds; ++round) {
#pragma GCC unroll 12
      for (Vector& chain : chains) chain = (chain * factor) + factor;
    }
#pragma GCC unroll 12
    for (const Vector& chain : chains) [[maybe_unused]]
      const volatile Vector kept = chain;
    return 2.0 * kChains * kRounds * sizeof(Vector) / sizeof(T);
  }
};

/// Reads an array once. Returns the bytes read.
struct ReadLoop {
  template <class Vector, class T>
  [[gnu::always_inline]] static double run(T seed, const std::vector<T>& values) {
    constexpr std::size_t kChains = 8;
    constexpr std::size_t kLanes = sizeof(Vector) / sizeof(T);
    Vector chains[kChains] = {};
    for (std::size_t i = 0; i + (kChains * kLanes) <= values.size(); i += kChains * kLanes) {
#pragma GCC unroll 8
      for (std::size_t k = 0; k < kChains; ++k) {
        Vector entries;
        std::memcpy(&entries, &values[i + (k * kLanes)], sizeof(Vector));
        chains[k] += entries * seed;
      }
    }
#pragma GCC unroll 8
    for (const Vector& chain : chains) [[maybe_unused]]
      const volatile Vector kept = chain;
    return static_cast<double>(values.size() * sizeof(T));
  }
};

template <class T, int kBytes>
struct VectorOf {
  using Type [[gnu::vector_size(kBytes)]] = T;
};

#ifdef __x86_64__
template <class Loop, class T, class... Arguments>
[[gnu::target("avx512f")]] double run_avx512(T seed, const Arguments&... arguments) {
  return Loop::template run<typename VectorOf<T, 64>::Type>(seed, arguments...);
}

template <class Loop, class T, class... Arguments>
[[gnu::target("avx2,fma")]] double run_avx2(T seed, const Arguments&... arguments) {
  return Loop::template run<typename VectorOf<T, 32>::Type>(seed, arguments...);
}
#endif

/// The loop's work per second, with the processor's widest vectors.
template <class Loop, class T, class... Arguments>
double loop_rate(int runs, const Arguments&... arguments) {
  const volatile T seed = 0.5;  // hidden from the compiler
  double work = 0;
  const auto run = [&] {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f")) return run_avx512<Loop, T>(seed, arguments...);
    if (__builtin_cpu_supports("avx2")) return run_avx2<Loop, T>(seed, arguments...);
#endif
    return Loop::template run<typename VectorOf<T, 16>::Type, T>(seed, arguments...);
  };
  const double seconds = best_seconds(runs, [&] { work = run(); });
  return work / seconds;
}

inline double blas_rate(at::ScalarType type) {
  constexpr int kOrder = 768;
  const int threads = at::get_num_threads();
  at::set_num_threads(1);
  const at::Tensor factor = at::ones({kOrder, kOrder}, type);
  at::Tensor product = at::mm(factor, factor);
  const double seconds = best_seconds(4, [&] { at::mm_out(product, factor, factor); });
  at::set_num_threads(threads);
  return 2.0 * kOrder * kOrder * kOrder / seconds;
}

}  // namespace detail

/// One core's matrix-multiply rate in double or float. BLAS alone would flatter us on processors that it
/// serves badly, so a loop of multiply-adds in registers, which bounds any kernel, competes with it.
template <class T>
const MultiplyRate& multiply_rate() {
  static const MultiplyRate measured = [] {
    const double blas = detail::blas_rate(c10::CppTypeToScalarType<T>());
    const double registers = detail::loop_rate<detail::RegisterLoop, T>(40);
    return MultiplyRate{.flops = std::max(blas, registers),
                        .source = blas > registers ? "BLAS" : "multiply-adds in registers",
                        .blas_flops = blas};
  }();
  return measured;
}

/// Bytes per second at which one core reads an array of this size again and again. The default outgrows the
/// caches.
inline double memory_bandwidth(std::size_t bytes = std::size_t{1} << 28U) {
  static std::map<std::size_t, double> measured;
  if (!measured.contains(bytes)) {
    measured[bytes] =
        detail::loop_rate<detail::ReadLoop, double>(6, std::vector<double>(bytes / sizeof(double), 1));
  }
  return measured[bytes];
}

inline void report_flops(benchmark::State& state, double flops) {
  report(state, "flop", flops, multiply_rate<double>().flops);
}

inline void report_bytes(benchmark::State& state, double bytes) {
  report(state, "byte", bytes, memory_bandwidth());
}

}  // namespace nlpinn::machine
