#pragma once

// Who supplies kernels: the choices of the key `impl`.

#include <string_view>

namespace tbench {

enum class DeviceKind { cpu, cuda };

/// `anyone` only moves data, and serves under every `impl`.
enum class Supplier { onednn, simd, libm, cudnn, cublas, nvrtc, anyone };

struct SupplierInfo {
  Supplier supplier;
  std::string_view name;
  DeviceKind device;
};

/// In the order of the enum.
inline constexpr SupplierInfo kSuppliers[] = {
    {Supplier::onednn, "onednn", DeviceKind::cpu},  {Supplier::simd, "simd", DeviceKind::cpu},
    {Supplier::libm, "libm", DeviceKind::cpu},      {Supplier::cudnn, "cudnn", DeviceKind::cuda},
    {Supplier::cublas, "cublas", DeviceKind::cuda}, {Supplier::nvrtc, "nvrtc", DeviceKind::cuda},
};

inline std::string_view name_of(Supplier supplier) {
  return supplier == Supplier::anyone ? "tbench" : kSuppliers[static_cast<int>(supplier)].name;
}

}  // namespace tbench
