#include "backends/cpu/isa.hpp"

#include <algorithm>
#include <oneapi/dnnl/dnnl.hpp>

#include "backends/cpu/simd/targets.hpp"
#include "base/error.hpp"

namespace tbench::cpu {
namespace {

using Isa = dnnl::cpu_isa;

#ifdef __x86_64__
constexpr bool kIsX86 = true;
#else
constexpr bool kIsX86 = false;
#endif

constexpr std::pair<std::string_view, Isa> kX86Sets[] = {
    {"sse41", Isa::sse41},
    {"avx", Isa::avx},
    {"avx2", Isa::avx2},
    {"avx2_vnni", Isa::avx2_vnni},
    {"avx512", Isa::avx512_core},
    {"avx512_vnni", Isa::avx512_core_vnni},
    {"avx512_bf16", Isa::avx512_core_bf16},
    {"avx512_fp16", Isa::avx512_core_fp16},
    {"amx", Isa::avx512_core_amx},
};

/// Each of oneDNN's values holds the bits of the sets below it.
bool reaches(Isa isa) {
  const auto bits = static_cast<unsigned>(isa);
  return (static_cast<unsigned>(dnnl::get_effective_cpu_isa()) & bits) == bits;
}

}  // namespace

std::optional<std::string> limit_instruction_set(std::string_view isa) {
  static const std::string first(isa);
  if (isa != first) throw Error("one process cannot use two values of `isa`");
  if (isa.empty()) return std::nullopt;
  const auto* set = std::ranges::find(kX86Sets, isa, &std::pair<std::string_view, Isa>::first);
  if ((set != std::end(kX86Sets)) != kIsX86) throw Unsupported("{} is an instruction set of another kind of CPU", isa);
  if (!kIsX86) return std::nullopt;

  static const dnnl::status status = dnnl::set_max_cpu_isa(set->second);
  if (status != dnnl::status::success) throw Error("oneDNN refused the limit `isa: {}`", isa);
  simd::limit_isa(isa);
  if (reaches(set->second)) return std::nullopt;
  return fmt::format("this CPU has no {}, so the highest set below it is used", isa);
}

bool multiplies_natively(DType dtype) {
  if (!is_half(dtype) || !kIsX86) return true;
  return reaches(Isa::avx2_vnni_2) || reaches(dtype == DType::bf16 ? Isa::avx512_core_bf16 : Isa::avx512_core_fp16);
}

bool has_vnni() {
  const std::string own = simd::current_isa();
  return (own == "avx512" && reaches(Isa::avx512_core_vnni)) || (own == "avx2" && reaches(Isa::avx2_vnni));
}

bool onednn_has_code_for(DType dtype) {
  return multiplies_natively(dtype) || (dtype == DType::bf16 && reaches(Isa::avx512_core));
}

}  // namespace tbench::cpu
