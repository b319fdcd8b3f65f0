#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/params.hpp"
#include "results/execution.hpp"
#include "results/work.hpp"
#include "stats/measurement.hpp"

namespace tbench {

/// `planned` is what `tbench plan` gives a case that could run. `excluded` is over its `limit` under `best`.
enum class Status { pass, skipped, fail, wrong, error, noisy, planned, excluded };
enum class Better { lower, higher };
/// The gate that a `fail` or `noisy` case did not pass.
enum class Gate { max_error, limit, regression, outlier, deviation, drift };

std::span<const std::string_view> enum_names(Status);
std::span<const std::string_view> enum_names(Better);
std::span<const std::string_view> enum_names(Gate);
std::string_view name_of(Status status);

/// A case's place among those that were timed in turns.
struct Variant {
  std::string control;  ///< the id of the case that the group is measured against; that case names itself
  std::string group;    ///< the members' name without the keys that they differ in, such as `sigmoid`
  std::string label;    ///< what sets this member apart, such as `impl=simd`

  static void fields(auto& self, auto&& field) {
    field("baseline", self.control);
    field("group", self.group);
    field("label", self.label);
  }
};

/// Under `run --against`: how a case did in turns with the same case on the other revision's files.
struct RevisionRace {
  int64_t races = 0;  ///< each in fresh workers; 0 for a case that does not depend on the repository
  Speedup speedup;

  static void fields(auto& self, auto&& field) {
    field("races", self.races);
    field("speedup", self.speedup);
  }
};

/// Under `run --for`: one of the times that a case was measured.
struct Lap {
  double at = 0;  ///< seconds from the start of the run to the case's end
  double average = 0;
  Status status = Status::pass;
  std::optional<double> clock;  ///< GHz
  /// The factor by which other programs can have slowed it.
  double disturbance = 1;

  static void fields(auto& self, auto&& field) {
    field("at", self.at);
    field("average", self.average);
    field("status", self.status);
    field("clock", self.clock);
    field("disturbance", self.disturbance);
  }
};

/// One case on one host. In JSON the fields of `measurement`, `work` and `execution` stand beside the others.
struct Result {
  std::string id;
  std::string name;
  Params params;
  /// The argument of `--case` that runs it again.
  std::string reproduce;
  /// For each entry of `env` that holds a `${NAME}`; see hidden_env.hpp.
  Params env_fingerprints;

  Status status = Status::error;
  std::optional<Gate> gate;
  /// Whether it won its sweep under the key `best`.
  bool best = false;
  std::optional<std::string> reason;
  std::vector<std::string> warnings;

  std::string unit = "us";
  /// Unknown only for a `metric` with neither `better` nor a unit that tells.
  std::optional<Better> better = Better::lower;
  Measurement measurement;
  /// What other fresh workers measured, where `run --baseline` had doubts.
  std::vector<Measurement> retakes;
  std::vector<Lap> laps;
  std::optional<double> minimum, maximum, average, max_error, threshold;
  /// The time that the machine's measured peaks allow, as a share of the time taken.
  std::optional<double> roofline;
  /// In a plan of a whole model: the items a second that those peaks allow.
  std::optional<double> peak_rate;
  /// Against the control of `versus`.
  std::optional<Speedup> speedup;
  /// norm(outputs - the control's) / norm(the control's), where they have inputs and outputs in common.
  std::optional<double> deviation;
  std::optional<Variant> versus;
  std::optional<RevisionRace> against;

  Work work;
  Execution execution;

  static void fields(auto& self, auto&& field) {
    field("id", self.id);
    field("name", self.name);
    field("params", self.params);
    field("reproduce", self.reproduce);
    field("env_fingerprints", self.env_fingerprints);
    field("status", self.status);
    field("gate", self.gate);
    field("best", self.best);
    field("reason", self.reason);
    field("warnings", self.warnings);
    field("unit", self.unit);
    field("better", self.better);
    field("minimum", self.minimum);
    field("maximum", self.maximum);
    field("average", self.average);
    field("max_error", self.max_error);
    field("threshold", self.threshold);
    field("roofline", self.roofline);
    field("peak_rate", self.peak_rate);
    field("speedup", self.speedup);
    field("deviation", self.deviation);
    field("versus", self.versus);
    field("against", self.against);
    Measurement::fields(self.measurement, field);
    field("retakes", self.retakes);
    field("laps", self.laps);
    Work::fields(self.work, field);
    Execution::fields(self.execution, field);
  }
};

/// `pass`, `fail`, `noisy` or `excluded`.
bool is_verdict(Status status);

/// Whether the case has an average that can be trusted to be of the right work.
bool was_measured(const Result& result);

/// The time of one iteration, where the case's unit tells it.
std::optional<double> seconds_per_iteration(const Result& result);

/// The state of a git checkout.
struct Revision {
  std::string commit;
  bool dirty = false;  ///< whether a tracked file differs from the commit's
  std::string subject;
  std::string time;   ///< of the commit, in the form of `Results::started`; empty if unknown
  int64_t depth = 0;  ///< the commit and its ancestors, counted

  static void fields(auto& self, auto&& field) {
    field("commit", self.commit);
    field("dirty", self.dirty);
    field("subject", self.subject);
    field("time", self.time);
    field("depth", self.depth);
  }
};

std::string short_commit(std::string_view commit);
/// Such as `1a2b3c4d5e "Unroll the loop", with uncommitted changes`.
std::string revision_text(const Revision& revision);

/// A results file.
struct Results {
  std::string suite;
  std::string label;
  std::string started;  ///< UTC, such as 2026-01-31T09:30:00Z
  bool complete = false;
  std::optional<Revision> revision;  ///< of the checkout that holds the suite
  Params machine;
  Params hosts;  ///< under --hosts: each name's machine
  std::vector<Result> cases;

  static void fields(auto& self, auto&& field) {
    field("suite", self.suite);
    field("label", self.label);
    field("started", self.started);
    field("complete", self.complete);
    field("revision", self.revision);
    field("machine", self.machine);
    field("hosts", self.hosts);
    field("cases", self.cases);
  }
};

/// Whether `tbench plan` wrote it.
bool is_plan(const Results& results);

/// The machine that ran the case.
Params machine_of(const Results& results, const Result& result);

}  // namespace tbench
