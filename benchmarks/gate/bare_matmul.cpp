// oneDNN's 256 x 256 x 256 matmul on one thread, in a loop with nothing of tbench in it. Prints the kernel's name and
// tbench's statistic, in microseconds: the mean over three 100 ms repeats of the tenth percentile of 1 ms slices.

#include <omp.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <dnnl.hpp>
#include <random>
#include <vector>

#include "stats/summary.hpp"

namespace {

constexpr int kSize = 256;

dnnl::memory random_matrix(const dnnl::memory::desc& layout, const dnnl::engine& engine) {
  static std::mt19937 generator(std::random_device{}());
  dnnl::memory matrix(layout, engine);
  std::generate_n(static_cast<float*>(matrix.get_data_handle()), kSize * kSize,
                  [] { return std::uniform_real_distribution<float>(-1, 1)(generator); });
  return matrix;
}

}  // namespace

int main() {
  omp_set_num_threads(1);
  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  dnnl::stream stream(engine);
  const dnnl::memory::desc layout({kSize, kSize}, dnnl::memory::data_type::f32, dnnl::memory::format_tag::ab);
  const dnnl::matmul::primitive_desc description(engine, layout, layout, layout);
  const dnnl::matmul matmul(description);
  const std::unordered_map<int, dnnl::memory> arguments = {{DNNL_ARG_SRC, random_matrix(layout, engine)},
                                                           {DNNL_ARG_WEIGHTS, random_matrix(layout, engine)},
                                                           {DNNL_ARG_DST, random_matrix(layout, engine)}};
  const auto microseconds_each = [&](int iterations) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < iterations; ++i) matmul.execute(stream, arguments);
    stream.wait();
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() / iterations;
  };

  microseconds_each(30);
  const int batch = std::max(1, static_cast<int>(1000 / microseconds_each(10)));
  std::vector<double> repeats(3);
  for (double& repeat : repeats) {
    std::vector<double> slices(100);
    for (double& slice : slices) slice = microseconds_each(batch);
    repeat = tbench::mean(slices);
  }
  std::printf("%s %.3f\n", description.impl_info_str(), tbench::mean(repeats));
}
