#include "run/peaks.hpp"

#include <optional>

#include "backends/cpu/cpu_backend.hpp"
#include "machine/description.hpp"
#include "machine/peak_rates.hpp"
#include "machine/topology.hpp"

namespace tbench {
namespace {

std::optional<Peaks> peaks_for(int threads, PeakSource source) {
  constexpr int64_t kMinute = 60;
  return cached_peaks<Peaks>(fmt::format("peaks-{}-threads", threads), source, kMinute,
                             [=] { return measure_peaks(threads); });
}

Json library_versions() {
#ifdef __clang__
  const std::string compiler = __VERSION__;
#else
  const std::string compiler = "GCC " __VERSION__;
#endif
  return {{"oneDNN", cpu::onednn_version()},
          {"Highway", cpu::highway_version()},
          {"hwloc", hwloc_version()},
          {"compiler", compiler}};
}

}  // namespace

Params describe_machine_with_peaks(PeakSource source) {
  std::vector<Peaks> all;
  if (const auto one = peaks_for(1, source)) all.push_back(*one);
  if (const int threads = default_threads(); threads > 1) {
    if (const auto many = peaks_for(threads, source)) all.push_back(*many);
  }
  return describe_machine().with("libraries", library_versions()).with("peaks", all.empty() ? Json() : Json(all));
}

}  // namespace tbench
