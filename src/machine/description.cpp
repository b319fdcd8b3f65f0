#include "machine/description.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/utsname.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "base/text.hpp"
#include "machine/limits.hpp"
#include "machine/system_files.hpp"
#include "machine/topology.hpp"

namespace tbench {
namespace {

struct Feature {
  std::string_view flag;  ///< as /proc/cpuinfo spells it
  std::string_view isa;   ///< the value of that key which it completes, if any
};

/// The instruction sets that matter to deep learning, in rising order.
constexpr auto kKnownFeatures = std::to_array<Feature>({
    {"sse4_1", "sse41"},
    {"avx", "avx"},
    {"f16c", ""},
    {"fma", ""},
    {"avx2", "avx2"},
    {"avx_vnni", "avx2_vnni"},
    {"avx512f", ""},
    {"avx512bw", "avx512"},
    {"avx512_vnni", "avx512_vnni"},
    {"avx512_bf16", "avx512_bf16"},
    {"avx512_fp16", "avx512_fp16"},
    {"amx_bf16", "amx"},
    {"amx_fp16", ""},
    {"asimd", "neon"},
    {"asimdhp", ""},
    {"bf16", ""},
    {"sve", ""},
    {"sve2", ""},
    {"sme", ""},
});

std::vector<std::string> cpu_flags() {
  const std::optional<std::string> x86 = field_in("/proc/cpuinfo", "flags");
  return pieces_of(x86 ? *x86 : field_in("/proc/cpuinfo", "Features").value_or(""), " ");
}

/// Cloud guests often give one name to several generations.
std::optional<std::string> cpu_generation() {
  for (const auto& [family, model] : {std::pair("cpu family", "model"), std::pair("CPU implementer", "CPU part")}) {
    const std::optional<std::string> first = field_in("/proc/cpuinfo", family);
    if (first) return fmt::format("family {}, model {}", *first, field_in("/proc/cpuinfo", model).value_or("unknown"));
  }
  return std::nullopt;
}

std::string cpu_name() { return topology().model.empty() ? "unknown CPU" : topology().model; }

std::optional<std::string> operating_system() {
  const std::vector<std::string> name = pieces_of(field_in("/etc/os-release", "PRETTY_NAME").value_or(""), "\"");
  return name.empty() ? std::nullopt : std::optional(name.front());
}

Json cache_size(size_t level) {
  return level <= topology().caches.size() ? Json(topology().caches[level - 1]) : Json();
}

void add_instruction_sets(Json& machine) {
  const std::vector<std::string> flags = cpu_flags();
  const auto has = [&](std::string_view flag) { return std::ranges::find(flags, flag) != flags.end(); };
  machine["isa"] = nullptr;
  machine["features"] = Json::array();
  for (const Feature& feature : kKnownFeatures) {
    if (!has(feature.flag)) continue;
    if (!feature.isa.empty()) machine["isa"] = feature.isa;
    machine["features"].push_back(feature.flag);
  }
  machine["virtual"] = has("hypervisor");
}

}  // namespace

Params describe_machine() {
  utsname system{};
  uname(&system);
  const Topology& parts = topology();

  Json machine;
  machine["hostname"] = system.nodename;
  machine["cpu"] = cpu_name();
  machine["cpu_generation"] = Json(cpu_generation());
  machine["architecture"] = system.machine;
  add_instruction_sets(machine);
  machine["sockets"] = parts.sockets;
  machine["cores"] = parts.cores;
  machine["cpus"] = parts.cpus;
  machine["numa_nodes"] = parts.numa_nodes;
  machine["usable_cpus"] = parts.usable.size();
  machine["cpu_quota"] = Json(cpu_quota());
  machine["threads"] = default_threads();
  machine["l1d_cache"] = cache_size(1);
  machine["l2_cache"] = cache_size(2);
  machine["l3_cache"] = cache_size(3);
  machine["memory"] = Json(total_memory());
  machine["governor"] = Json(governor_of(parts.usable.front().id));
  machine["kernel"] = fmt::format("{} {}", system.sysname, system.release);
  machine["os"] = Json(operating_system());
  return Params(std::move(machine));
}

std::optional<std::string> governor_of(int cpu) {
  const auto words = words_in(fmt::format("/sys/devices/system/cpu/cpu{}/cpufreq/scaling_governor", cpu));
  return words.empty() ? std::nullopt : std::optional(words.front());
}

std::string machine_key() {
  std::string name =
      lower_case(fmt::format("{} {} {} cpus", cpu_name(), cpu_generation().value_or(""), topology().cpus));
  std::ranges::replace_if(name, [](char c) { return !(c >= 'a' && c <= 'z') && !(c >= '0' && c <= '9'); }, ' ');
  return fmt::format("{}", fmt::join(pieces_of(name, " "), "-"));
}

}  // namespace tbench
