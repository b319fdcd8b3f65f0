#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/params.hpp"
#include "run/process/launcher.hpp"
#include "suite/case.hpp"

namespace tbench {

/// A machine that runs cases.
struct Host {
  std::string name;  ///< as --hosts gave it; empty for this machine
  Params machine;
  /// Why no worker starts there.
  std::optional<std::string> unreachable;
};

/// Its physical cores, or fewer where affinity or a quota allows fewer threads.
int usable_cores_of(const Params& machine);

/// Describes a host, with the peaks and GPUs if `cases` have a use for them.
Host meet_host(const std::string& name, std::span<const Case> cases, bool may_measure_peaks);

/// After a failure on `host`: finds out whether it is lost, so that later cases need not wait for it.
void check_reachable(Host& host);

/// `machine` with what a worker on `host` finds out: `gpus`, `driver` and more `libraries`, or the reason `no_gpu`.
Params with_gpus(const Params& machine, const std::string& host = "",
                 const std::map<std::string, std::string>& environment = {});

/// This machine, as `with_gpus` gave it, with `gpu_peaks` measured now on each GPU.
Params with_fresh_gpu_peaks(const Params& machine);

/// The ranks that a case has on `host`. Throws an Error if the host is unreachable or lacks what `require` asks, and
/// Unsupported for `ranks: gpus` without one.
Slots slots_for(const Params& params, const Host& host);
/// The same for one job of all `hosts`. What it throws names every host that is unfit.
std::vector<Slots> job_for(const Params& params, std::span<const Host> hosts);

/// Turns each case with `device: cuda:each` into one for each GPU of the host that has most.
std::vector<Case> one_for_each_gpu(std::vector<Case> cases, std::span<const Host> hosts);

}  // namespace tbench
