#include "cli/commands/machine.hpp"

#include <fmt/ranges.h>

#include <memory>

#include "base/files.hpp"
#include "base/json.hpp"
#include "machine/peak_rates.hpp"
#include "results/units.hpp"
#include "run/gpu_peaks.hpp"
#include "run/peaks.hpp"
#include "run/supervisor/host.hpp"

namespace tbench {
namespace {

std::string machine_row(std::string_view title, std::string_view text) {
  return text.empty() ? "" : fmt::format("{:<18}{}\n", title, text);
}

std::string binary_size(double bytes) {
  size_t unit = 0;
  for (; bytes >= 1024 && unit < 4; ++unit) bytes /= 1024;
  return fmt::format("{:.4g} {}", bytes, std::array{"B", "KiB", "MiB", "GiB", "TiB"}[unit]);
}

std::string text_or_nothing(const Params& machine, std::string_view key) {
  return machine.has(key) ? machine.text(key) : "";
}

std::string cpu_rows(const Params& machine) {
  const auto count = [&](std::string_view key, std::string_view noun) {
    return count_text(machine.integer(key), noun);
  };
  std::vector<std::string> name = {machine.text("cpu"), machine.text("architecture")};
  if (machine.has("cpu_generation")) name.push_back(machine.text("cpu_generation"));
  if (machine.flag("virtual")) name.emplace_back("virtual");
  std::vector<std::string> caches;
  for (const auto& [title, key] : {std::pair("L1d", "l1d_cache"), {"L2", "l2_cache"}, {"L3", "l3_cache"}}) {
    if (machine.has(key)) caches.push_back(fmt::format("{} {}", title, binary_size(machine.number(key))));
  }
  const std::string quota =
      machine.has("cpu_quota") ? fmt::format(", a quota of {:g}", machine.number("cpu_quota")) : "";

  return machine_row("CPU", fmt::format("{}", fmt::join(name, ", "))) +
         machine_row("Topology", fmt::format("{}, {}, {}, {}", count("sockets", "socket"), count("cores", "core"),
                                             count("cpus", "CPU"), count("numa_nodes", "NUMA node"))) +
         machine_row("Usable", fmt::format("{}{}: {} by default", count("usable_cpus", "CPU"), quota,
                                           count("threads", "thread"))) +
         machine_row("Caches", fmt::format("{}", fmt::join(caches, ", "))) +
         machine_row("Instruction sets", fmt::format("{}", fmt::join(machine.texts("features"), " "))) +
         machine_row("Governor", text_or_nothing(machine, "governor")) +
         machine_row("Memory", machine.has("memory") ? binary_size(machine.number("memory")) : "");
}

std::string software_rows(const Params& machine) {
  const Params libraries = machine.mapping("libraries");
  std::vector<std::string> versions;
  for (const std::string& name : libraries.keys()) {
    if (libraries.is_text(name)) versions.push_back(fmt::format("{} {}", name, libraries.text(name)));
  }
  return machine_row("System", text_or_nothing(machine, "os")) + machine_row("Kernel", machine.text("kernel")) +
         machine_row("Libraries", fmt::format("{}", fmt::join(versions, ", ")));
}

std::string gpu_rows(const Params& machine) {
  if (machine.has("no_gpu")) return machine_row("GPUs", "none: " + machine.text("no_gpu"));
  std::string rows;
  for (const Params& gpu : machine.mappings("gpus")) {
    rows += machine_row(fmt::format("cuda:{}", gpu.integer("index")),
                        fmt::format("{}, {}{}", gpu.text("name"), binary_size(gpu.number("memory")),
                                    gpu.flag("exclusive") ? ", exclusive-process mode" : ""));
  }
  return rows + machine_row("Driver", machine.is_text("driver") ? machine.text("driver") : "");
}

std::string peak_rows(const Params& machine) {
  const auto all = json_as<std::vector<Peaks>>(machine.json().at("peaks"));
  std::string titles = fmt::format("{:>12}", "f32 GFLOP/s");
  for (size_t level = 1; level <= all.front().caches.size(); ++level) titles += fmt::format("   L{} GB/s", level);
  std::string rows = machine_row("Measured peaks", titles + "   memory GB/s");
  for (const Peaks& peaks : all) {
    std::string rates = fmt::format("{:>12.1f}", peaks.gflops);
    for (const CachePeak& cache : peaks.caches) rates += fmt::format("{:>10.1f}", cache.gbps);
    rows += machine_row(count_text(peaks.threads, "thread"), fmt::format("{}{:>14.1f}", rates, peaks.gbps));
  }
  return rows;
}

std::string gpu_peak_rows(const Params& machine) {
  if (!machine.has("gpu_peaks")) return "";
  constexpr std::string_view kDTypes[] = {"f32", "tf32", "f16", "bf16"};
  std::string rows =
      "\n" + machine_row("GFLOP/s of a GPU", fmt::format("{:>12}   memory GB/s", fmt::join(kDTypes, "")));
  for (const GpuPeaks& peaks : json_as<std::vector<GpuPeaks>>(machine.json().at("gpu_peaks"))) {
    std::string rates;
    for (const std::string_view dtype : kDTypes) rates += fmt::format("{:>12.0f}", peaks.gflops_in(dtype));
    rows += machine_row(fmt::format("cuda:{}", peaks.index), peaks.why_unknown
                                                                 ? "not measured: " + *peaks.why_unknown
                                                                 : fmt::format("{}{:>14.1f}", rates, peaks.gbps));
  }
  return rows;
}

int describe(const std::optional<std::string>& json_file) {
  if (json_file) check_writable(*json_file);
  const Params machine = with_fresh_gpu_peaks(with_gpus(describe_machine_with_peaks(PeakSource::measure)));
  if (json_file) write_file(*json_file, json_text(machine.json(), kEveryLevel) + "\n");
  if (json_file && is_stdout(*json_file)) return 0;
  fmt::print("{}{}{}{}\n{}", machine_row("Host", machine.text("hostname")), cpu_rows(machine), software_rows(machine),
             gpu_rows(machine), peak_rows(machine) + gpu_peak_rows(machine));
  return 0;
}

}  // namespace

Command machine_command() {
  const auto json_file = std::make_shared<std::optional<std::string>>();
  return {
      .name = "machine",
      .help = "Describe this machine and its devices, and measure its peak GFLOP/s and GB/s.",
      .examples = {"tbench machine", "tbench machine --json -  # as results keep it"},
      .options = {{"--json", json_file.get(), "FILE", "Write the description as JSON"}},
      .run = [json_file] { return describe(*json_file); },
  };
}

}  // namespace tbench
