#include "backends/cpu/shared_primitive.hpp"

#include <fmt/ranges.h>
#include <omp.h>

#include <string>
#include <vector>

namespace tbench::cpu {
namespace {

/// All that decides what a primitive computes. oneDNN cannot compare descriptors itself.
struct Signature {
  std::string settings;
  std::vector<dnnl::memory::desc> layouts;

  bool operator==(const Signature&) const = default;
};

void add_post_ops(Signature& signature, const dnnl::post_ops& chain) {
  for (int index = 0; index < chain.len(); ++index) {
    dnnl::algorithm algorithm{};
    float alpha = 0;
    float beta = 0;
    if (chain.kind(index) == dnnl::primitive::kind::eltwise) {
      chain.get_params_eltwise(index, algorithm, alpha, beta);
    } else if (chain.kind(index) == dnnl::primitive::kind::binary) {
      chain.get_params_binary(index, algorithm, signature.layouts.emplace_back());
    } else {
      chain.get_params_sum(index, alpha);
    }
    signature.settings += fmt::format(" then {} {} {}", fmt::underlying(algorithm), alpha, beta);
  }
}

/// A query that does not apply to the kind of primitive gives zero or nothing.
Signature signature_of(const dnnl::primitive_desc_base& of) {
  Signature signature{fmt::format(
      "{} {} {} {} {} {} {} {} {} {} {} {} {} {} {} {}", omp_get_max_threads(), fmt::underlying(of.get_kind()),
      of.impl_info_str(), fmt::underlying(of.get_prop_kind()), fmt::underlying(of.get_algorithm()),
      of.get_flags<unsigned>(), of.get_alpha(), of.get_beta(), of.get_epsilon(), of.get_p(), of.get_axis(),
      of.get_kernel(), of.get_strides(), of.get_dilations(), of.get_padding_l(), of.get_padding_r())};
  using enum dnnl::query;
  for (const dnnl::query role :
       {src_md, diff_src_md, weights_md, diff_weights_md, dst_md, diff_dst_md, workspace_md, scratchpad_md}) {
    // No role has more than three tensors, apart from the inputs of a concatenation.
    const bool is_list = role == src_md && of.get_kind() == dnnl::primitive::kind::concat;
    for (int index = 0; is_list ? !of.query_md(role, index).is_zero() : index < 3; ++index) {
      const dnnl::memory::desc layout = of.query_md(role, index);
      if (layout.is_zero()) continue;
      signature.settings += fmt::format(" {}.{}", fmt::underlying(role), index);
      signature.layouts.push_back(layout);
    }
  }
  add_post_ops(signature, of.get_primitive_attr().get_post_ops());
  return signature;
}

}  // namespace

const dnnl::primitive& SharedPrimitive::primitive() {
  if (!primitive_) primitive_ = dnnl::primitive(descriptor_.get());
  return primitive_;
}

std::shared_ptr<SharedPrimitive> share_primitive(const dnnl::primitive_desc_base& descriptor) {
  static std::vector<std::pair<Signature, std::weak_ptr<SharedPrimitive>>> known;
  std::erase_if(known, [](const auto& entry) { return entry.second.expired(); });
  Signature signature = signature_of(descriptor);
  for (const auto& [other, shared] : known) {
    if (other == signature) return shared.lock();
  }
  auto shared = std::make_shared<SharedPrimitive>(descriptor);
  known.emplace_back(std::move(signature), shared);
  return shared;
}

}  // namespace tbench::cpu
