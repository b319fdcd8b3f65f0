#include "run/process/launcher.hpp"

#include <fmt/ranges.h>
#include <unistd.h>

#include <cstring>

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/secrets.hpp"

namespace tbench {
namespace {

/// A launcher serves only the library that it came with, so that one comes first.
std::string find_mpiexec() {
  const std::string prefix = TBENCH_MPI_PREFIX;
  std::string beside_library = prefix + "/bin/mpiexec";
  if (!prefix.empty() && access(beside_library.c_str(), X_OK) == 0) return beside_library;
  // By its full path, which tells it where its daemon is on other hosts.
  if (const auto found = find_program("mpiexec")) return std::filesystem::absolute(*found);
  throw Error("`ranks` and --hosts need Open MPI, and there is no mpiexec on PATH; install it, or load its module");
}

/// These are meant for the ranks, and would change how mpiexec or ssh works.
bool steers_launcher(std::string_view name) {
  if (names_a_secret(name)) return false;
  return name.starts_with("LD_") || name.starts_with("SLURM_") || name.find("_MCA_") != std::string_view::npos ||
         name == "PATH" || name == "HOME" || name == "TMPDIR";
}

bool belongs_to_job(std::string_view name) {
  if (name.starts_with("OMPI_ALLOW_") || name.find("_MCA_") != std::string_view::npos) return false;
  return name.starts_with("OMPI_") || name.starts_with("PMIX_") || name.starts_with("PRTE_") ||
         name == "OPAL_USER_PARAMS_GIVEN";
}

}  // namespace

int total_ranks(const std::vector<Slots>& job) {
  int total = 0;
  for (const Slots& slots : job) total += slots.count;
  return total;
}

bool is_launched(const std::vector<Slots>& job) { return !job.at(0).host.empty() || total_ranks(job) > 1; }

std::map<std::string, std::string> environment_of(const Params& params) {
  std::map<std::string, std::string> environment;
  if (!params.has("env")) return environment;
  const Params written = params.mapping("env");
  for (const std::string& name : written.keys()) environment[name] = written.text(name);
  return environment;
}

std::vector<std::string> launcher_for(const std::vector<Slots>& job,
                                      const std::map<std::string, std::string>& environment) {
  if (!is_launched(job)) return {};

  // Workers divide a host's CPUs among themselves, as `threads` and `cpus` ask.
  std::vector<std::string> arguments = {find_mpiexec(), "-n", std::to_string(total_ranks(job)), "--bind-to", "none"};
  // With threads to start ranks, Open MPI 5's daemon can hear that one has ended before it hears that it runs. It then
  // takes it to be running for ever.
  arguments.insert(arguments.end(), {"--mca", "odls_base_max_threads", "0"});
  if (geteuid() == 0) arguments.emplace_back("--allow-run-as-root");
  if (job[0].host.empty()) {
    // All on one node, even where an allocation offers more.
    arguments.insert(arguments.end(), {"--map-by", fmt::format("ppr:{}:node:OVERSUBSCRIBE", job[0].count)});
  } else {
    std::vector<std::string> hosts;
    hosts.reserve(job.size());
    for (const Slots& slots : job) hosts.push_back(fmt::format("{}:{}", slots.host, slots.count));
    // An allocation's slots are its tasks, which may be one a node. Each host still gets exactly its count.
    arguments.insert(arguments.end(),
                     {"--host", fmt::format("{}", fmt::join(hosts, ",")), "--map-by", "slot:OVERSUBSCRIBE"});
  }
  // Every user of the machine can read a command line, so values stay off it.
  for (const auto& [name, value] : environment) {
    arguments.insert(arguments.end(), {"-x", steers_launcher(name) ? name + "=" + value : name});
  }
  return arguments;
}

std::map<std::string, std::string> environment_for_launcher(std::map<std::string, std::string> environment) {
  std::erase_if(environment, [](const auto& entry) { return steers_launcher(entry.first); });
  return environment;
}

void leave_launcher_environment() {
  if (std::getenv("OMPI_COMM_WORLD_SIZE") == nullptr) return;
  std::vector<std::string> names;
  for (char** entry = environ; *entry != nullptr; ++entry) names.emplace_back(*entry, std::strcspn(*entry, "="));
  for (const std::string& name : names) {
    if (belongs_to_job(name)) unsetenv(name.c_str());
  }
}

}  // namespace tbench
