#include "run/supervisor/gpu_sharing.hpp"

#include <algorithm>

namespace tbench {
namespace {

std::string_view device_of(const OpenCase* one) {
  const std::vector<Placement>& placement = one->result.work.placement;
  return placement.empty() ? std::string_view() : placement.front().device;
}

}  // namespace

bool may_use_gpu(const Case& one) { return !one.is_command() && one.params.text("device") != "cpu"; }

bool has_exclusive_gpu(const Host& host) {
  return host.machine.has("gpus") &&
         std::ranges::any_of(host.machine.mappings("gpus"), [](const Params& gpu) { return gpu.flag("exclusive"); });
}

bool must_take_gpu_alone(std::span<const Case* const> members, std::span<const Host> hosts) {
  return std::ranges::count_if(members, [](const Case* one) { return may_use_gpu(*one); }) > 1 &&
         std::ranges::any_of(hosts, has_exclusive_gpu);
}

void witness_shared_gpus(std::span<OpenCase* const> all, bool open_together) {
  for (OpenCase* one : all) {
    Result& result = one->result;
    const int64_t own = open_together ? std::ranges::count(all, device_of(one), device_of) : 1;
    const int64_t others = result.execution.gpu_processes.value_or(0) - own;
    if (others <= 0) continue;
    result.measurement.evidence.assign(result.measurement.values.size(),
                                       {.others_on_gpu = static_cast<double>(others)});
    result.warnings.push_back(
        fmt::format("{} the GPU open too, and may have taken turns on it; `nvidia-smi` tells which",
                    others == 1 ? "another process had" : fmt::format("{} other processes had", others)));
  }
}

}  // namespace tbench
