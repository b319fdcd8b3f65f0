#include "run/supervisor/planner.hpp"

#include <atomic>
#include <map>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/user_code.hpp"
#include "machine/topology.hpp"
#include "results/hidden_env.hpp"
#include "run/case_result.hpp"
#include "run/plan_messages.hpp"
#include "run/supervisor/at_once.hpp"
#include "run/supervisor/gpu_sharing.hpp"
#include "run/supervisor/roofline.hpp"
#include "run/supervisor/worker_handle.hpp"

namespace tbench {
namespace {

/// Starting a worker takes as long as planning a hundred small cases, so one plans many, and many in a request.
constexpr size_t kBatchSize = 64;
/// Beyond this the supervisor's own share of the work sets the pace.
constexpr size_t kMostWorkers = 8;

/// What cases must agree in to share a worker: all that a process can set only once.
struct Family {
  int rank_count = 1;
  std::string settings;

  auto operator<=>(const Family&) const = default;
};

Family family_of(const Params& params, int rank_count) {
  Family family{rank_count};
  std::vector<std::string_view> keys{"threads", "cpus", "isa", "env"};
  if (runs_in_python(params))
    keys.insert(keys.end(), {"python", "framework", "impl", "function", "reference", "device"});
  for (const std::string_view key : keys) {
    family.settings += params.has(key) ? params.json().at(key).dump() + " " : "- ";
  }
  return family;
}

struct Member {
  const Case* one;
  Result* result;
};

struct Batch {
  const Family* family;
  std::span<const Member> cases;
};

/// Keeps one worker for as long as it lives and the family stays the same.
class Planner {
 public:
  explicit Planner(std::string absent_gpu) : absent_gpu_(std::move(absent_gpu)) {}

  void plan(const Batch& batch) {
    try {
      take_plans(batch.cases, ask(batch));
    } catch (const Error& failure) {
      if (batch.cases.size() == 1) return record_failure(*batch.cases[0].result, failure);
      // One by one, to find the case that crashed.
      for (size_t i = 0; i < batch.cases.size(); ++i) plan({batch.family, batch.cases.subspan(i, 1)});
    }
  }

 private:
  Json ask(const Batch& batch) {
    const Params& first = batch.cases[0].one->params;
    if (std::exchange(family_, batch.family) != batch.family || !worker_ || !worker_->alive()) {
      worker_.emplace(WorkerSpec{.environment = environment_of(first), .secrets = batch.cases[0].one->secrets});
    }
    worker_->allow(Seconds(first.number("timeout")));
    PlanRequest request{family_->rank_count, absent_gpu_};
    for (const Member& member : batch.cases) request.cases.push_back(member.one->params.json());
    return worker_->ask("plan", Json(request));
  }

  static void take_plans(std::span<const Member> cases, const Json& plans) {
    for (size_t i = 0; i < cases.size(); ++i) {
      auto plan = json_as<CasePlan>(plans.at(i));
      Result& result = *cases[i].result;
      result.status = plan.status;
      result.reason = std::move(plan.reason);
      result.warnings = std::move(plan.warnings);
      result.work = std::move(plan.work);
    }
  }

  std::string absent_gpu_;
  const Family* family_ = nullptr;
  std::optional<Worker> worker_;
};

void plan_families(const std::map<Family, std::vector<Member>>& families, const std::string& absent_gpu,
                   size_t most_workers) {
  std::vector<Batch> batches;
  for (const auto& [family, members] : families) {
    for (size_t at = 0; at < members.size(); at += kBatchSize) {
      batches.push_back({&family, std::span(members).subspan(at, std::min(kBatchSize, members.size() - at))});
    }
  }
  std::atomic<size_t> next = 0;
  at_once(std::min({batches.size(), most_workers, static_cast<size_t>(default_threads())}), [&](size_t /*number*/) {
    Planner planner(absent_gpu);
    for (size_t batch = next++; batch < batches.size(); batch = next++) planner.plan(batches[batch]);
  });
}

int ranks_to_plan(const Params& params, const Host& host, bool for_other_machine) {
  if (!for_other_machine) return slots_for(params, host).count;
  return params.is_text("ranks") ? 1 : params.integer("ranks");
}

}  // namespace

std::vector<Result> plan_cases(std::span<const Case> cases, const Host& host, const std::string& absent_gpu) {
  std::vector<Result> results;
  results.reserve(cases.size());
  std::map<Family, std::vector<Member>> families;
  for (const Case& one : cases) {
    Result& result = results.emplace_back(blank_result(one));
    try {
      const int rank_count = ranks_to_plan(one.params, host, !absent_gpu.empty());
      result.status = Status::planned;
      if (!one.is_command()) families[family_of(one.params, rank_count)].push_back({&one, &result});
    } catch (const Error& failure) {
      record_failure(result, failure);
    }
  }
  plan_families(families, absent_gpu, has_exclusive_gpu(host) ? 1 : kMostWorkers);
  const Mask mask(cases.empty() ? Params() : cases[0].secrets);
  for (Result& result : results) {
    mask_messages(result, mask);
    const std::optional<double> seconds = result.work.items ? least_seconds(result, host.machine) : std::nullopt;
    if (seconds) result.peak_rate = *result.work.items / *seconds;
  }
  return results;
}

}  // namespace tbench
