#include "run/supervisor/host.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <numeric>
#include <set>

#include "base/error.hpp"
#include "results/acceptance.hpp"
#include "run/gpu_peaks.hpp"
#include "run/peaks.hpp"
#include "run/supervisor/gpu_sharing.hpp"
#include "run/supervisor/worker_handle.hpp"

namespace tbench {
namespace {

constexpr Seconds kQuestionTimeout{120};

Json ask_host(const std::string& host, std::string_view request, const Json& arguments,
              const std::map<std::string, std::string>& environment = {}) {
  return Worker({.job = {{host}}, .environment = environment, .timeout = kQuestionTimeout}).ask(request, arguments);
}

void describe_remote(Host& host, bool with_peaks) {
  try {
    host.machine = Params(ask_host(host.name, "machine", {{"peaks", with_peaks}}));
  } catch (const Error& error) {
    host.unreachable = error.what();
  }
}

bool may_use_cpu(const Case& one) { return !one.is_command() && !one.params.text("device").starts_with("cuda"); }

bool has_ranks_for(const Params& params, std::string_view what) {
  return params.is_text("ranks") && params.text("ranks") == what;
}

bool asks_about_gpus(const Case& one) {
  const Params& params = one.params;
  if (has_ranks_for(params, "gpus") || (params.has("require") && params.mapping("require").has("gpus"))) return true;
  // What a command uses is unknown, so the GPUs are described where there seem to be some.
  return one.is_command() ? std::filesystem::exists("/dev/nvidiactl") : params.text("device") != "cpu";
}

int gpu_count(const Params& machine) { return machine.has("gpus") ? machine.json().at("gpus").size() : 0; }

/// The numbers of the GPUs that cases run on. One that chooses its GPUs through `env` numbers them differently.
std::vector<int64_t> gpus_used_by(std::span<const Case> cases, int64_t present) {
  std::set<int64_t> used;
  for (const Case& one : cases) {
    if (!may_use_gpu(one) || environment_of(one.params).contains("CUDA_VISIBLE_DEVICES")) continue;
    const std::string device = one.params.text("device");
    const int64_t first = device.starts_with("cuda:") && device != "cuda:each" ? std::stoll(device.substr(5)) : 0;
    const int64_t count = device == "cuda:each" || one.params.is_text("ranks") ? present : one.params.integer("ranks");
    for (int64_t gpu = first; gpu < present && gpu - first < count; ++gpu) used.insert(gpu);
  }
  return {used.begin(), used.end()};
}

Params with_peaks_of(const Params& machine, const std::string& host, const std::vector<int64_t>& used, bool afresh) {
  if (used.empty()) return machine;
  try {
    return machine.with("gpu_peaks", ask_host(host, "gpu_peaks", {{"used", used}, {"afresh", afresh}}));
  } catch (const Error& error) {
    return machine.with("gpu_peaks", Json(std::vector{GpuPeaks{.index = used[0], .why_unknown = error.what()}}));
  }
}

/// The host's machine as a case sees it, whose `env` may hide GPUs or lead to their libraries.
Params machine_for(const Params& params, const Host& host, bool gpus_matter) {
  return gpus_matter && params.has("env") ? with_gpus(host.machine, host.name, environment_of(params)) : host.machine;
}

std::string name_in_messages(const Host& host) { return host.name.empty() ? "this machine" : "host " + host.name; }

std::string why_no_gpu(const Params& machine) { return machine.has("no_gpu") ? ": " + machine.text("no_gpu") : ""; }

void check_require(const Params& require, const Params& machine, const Host& host) {
  std::vector<std::string> lacks;
  const auto check = [&](std::string_view key, int64_t present, double scale, std::string_view unit, std::string more) {
    if (!require.has(key) || present >= require.integer(key)) return;
    lacks.push_back(fmt::format("{}: {:.6g}{}, and {} has {:.6g}{}{}", key, require.integer(key) / scale, unit,
                                name_in_messages(host), present / scale, unit, more));
  };
  const auto count = [&](std::string_view key) { return machine.has(key) ? machine.integer(key) : 0; };
  check("cores", count("cores"), 1, "", "");
  check("memory", count("memory"), 1e9, "GB", "");
  check("gpus", gpu_count(machine), 1, "", why_no_gpu(machine));
  if (!lacks.empty()) throw Error("{} {}", kUnmetRequirement, fmt::join(lacks, "; for "));
}

}  // namespace

int usable_cores_of(const Params& machine) {
  return static_cast<int>(std::min(machine.integer("cores"), machine.integer("threads")));
}

Host meet_host(const std::string& name, std::span<const Case> cases, bool may_measure_peaks) {
  Host host{.name = name};
  const bool with_peaks = may_measure_peaks && std::ranges::any_of(cases, may_use_cpu);
  if (name.empty()) {
    host.machine = describe_machine_with_peaks(with_peaks ? PeakSource::cache_first : PeakSource::cache_only);
  } else {
    describe_remote(host, with_peaks);
  }
  if (!host.unreachable && std::ranges::any_of(cases, asks_about_gpus)) host.machine = with_gpus(host.machine, name);
  if (may_measure_peaks)
    host.machine = with_peaks_of(host.machine, name, gpus_used_by(cases, gpu_count(host.machine)), false);
  return host;
}

Params with_fresh_gpu_peaks(const Params& machine) {
  std::vector<int64_t> all(gpu_count(machine));
  std::iota(all.begin(), all.end(), 0);
  return with_peaks_of(machine, "", all, true);
}

void check_reachable(Host& host) {
  if (host.name.empty() || host.unreachable) return;
  Host again{.name = host.name};
  describe_remote(again, false);
  host.unreachable = again.unreachable;
}

Params with_gpus(const Params& machine, const std::string& host,
                 const std::map<std::string, std::string>& environment) {
  Json described = machine.json();
  described.erase("no_gpu");
  try {
    described.update(ask_host(host, "gpus", Json::object(), environment), /*merge_objects=*/true);
  } catch (const Error& error) {
    described["gpus"] = Json::array();
    described["no_gpu"] = error.what();
  }
  return Params(std::move(described));
}

Slots slots_for(const Params& params, const Host& host) {
  if (host.unreachable) throw Error("host {} is unreachable: {}", host.name, *host.unreachable);
  const Params require = params.has("require") ? params.mapping("require") : Params();
  const Params machine = machine_for(params, host, has_ranks_for(params, "gpus") || require.has("gpus"));
  check_require(require, machine, host);
  if (!params.is_text("ranks")) return {host.name, static_cast<int>(params.integer("ranks"))};
  if (has_ranks_for(params, "cores")) return {host.name, usable_cores_of(machine)};
  if (gpu_count(machine) > 0) return {host.name, gpu_count(machine)};
  if (params.has("device") && params.text("device") == "auto") return {host.name, 1};
  throw Unsupported("`ranks: gpus` finds no GPU on {}{}", name_in_messages(host), why_no_gpu(machine));
}

std::vector<Slots> job_for(const Params& params, std::span<const Host> hosts) {
  std::vector<Slots> job;
  std::vector<std::string> reasons;
  bool is_only_unsupported = true;
  for (const Host& host : hosts) {
    try {
      job.push_back(slots_for(params, host));
    } catch (const Error& error) {
      reasons.emplace_back(error.what());
      is_only_unsupported &= dynamic_cast<const Unsupported*>(&error) != nullptr;
    }
  }
  if (reasons.empty()) return job;
  if (is_only_unsupported) throw Unsupported("{}", fmt::join(reasons, "\n"));
  throw Error("{}", fmt::join(reasons, "\n"));
}

std::vector<Case> one_for_each_gpu(std::vector<Case> cases, std::span<const Host> hosts) {
  return with_variants(std::move(cases), "device", [&](const Case& one) {
    std::vector<std::string> devices;
    if (one.is_command() || one.params.text("device") != "cuda:each") return devices;
    int count = 1;  // with no GPU, the case on the first one says why
    for (const Host& host : hosts) count = std::max(count, gpu_count(machine_for(one.params, host, !host.unreachable)));
    for (int gpu = 0; gpu < count; ++gpu) devices.push_back(fmt::format("cuda:{}", gpu));
    return devices;
  });
}

}  // namespace tbench
