#include "backends/cpu/kernels/gemm.hpp"

#include <omp.h>

#include <array>

#include "backends/cpu/primitive.hpp"

namespace tbench::cpu {
namespace {

constexpr std::array kRoles{DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST, DNNL_ARG_SCRATCHPAD};

/// oneDNN plans a kernel for as many threads as OpenMP offers at that moment.
class SingleThreaded {
 public:
  SingleThreaded() { omp_set_num_threads(1); }
  ~SingleThreaded() { omp_set_num_threads(team_); }
  SingleThreaded(const SingleThreaded&) = delete;
  SingleThreaded& operator=(const SingleThreaded&) = delete;

 private:
  int team_ = omp_get_max_threads();
};

Desc layout_of(const Matrix& matrix) {
  using Tag = dnnl::memory::format_tag;
  return {{matrix.rows, matrix.columns}, data_type(matrix.dtype), matrix.transposed ? Tag::ba : Tag::ab};
}

}  // namespace

Gemm::Gemm(const Matrix& a, const Matrix& b, DType c, bool accumulate) {
  dnnl::primitive_attr attributes = arena_attributes();
  dnnl::post_ops chain;
  if (accumulate) chain.append_sum();
  attributes.set_post_ops(chain);
  const SingleThreaded single;
  descriptor_ = {engine(), layout_of(a), layout_of(b), layout_of({a.rows, b.columns, c}), attributes};
}

void Gemm::prepare(int threads) {
  const SingleThreaded single;
  primitive_ = dnnl::matmul(descriptor_);
  callers_.resize(threads);
  for (Caller& caller : callers_) {
    caller.stream = dnnl::stream(engine());
    for (const int role : kRoles)
      caller.memories.emplace_back(descriptor_.query_md(dnnl::query::exec_arg_md, role), engine(), nullptr);
  }
}

void Gemm::run(int thread, void* a, void* b, void* c, void* scratch) const {
  const Caller& caller = callers_[thread];
  const std::array addresses{a, b, c, scratch};
  std::array<dnnl_exec_arg_t, kRoles.size()> arguments{};
  for (size_t index = 0; index < kRoles.size(); ++index) {
    caller.memories[index].set_data_handle(addresses[index]);
    arguments[index] = {kRoles[index], caller.memories[index].get()};
  }
  const SingleThreaded single;
  dnnl::error::wrap_c_api(
      dnnl_primitive_execute(primitive_.get(), caller.stream.get(), arguments.size(), arguments.data()),
      "a oneDNN product failed");
}

}  // namespace tbench::cpu
