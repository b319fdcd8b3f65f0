#include "run/resume.hpp"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/notice.hpp"
#include "base/sha256.hpp"
#include "results/differences.hpp"
#include "results/fingerprint.hpp"
#include "results/hidden_env.hpp"
#include "results/result_json.hpp"
#include "run/case_files.hpp"
#include "run/case_result.hpp"
#include "run/supervisor/input_files.hpp"
#include "run/supervisor/named_files.hpp"

namespace tbench {
namespace {

/// Why `earlier` is not a part of this suite, if it is not.
std::optional<std::string> other_suite(const Results& earlier, std::span<const Case> cases, const Results& heading) {
  if (earlier.suite != heading.suite)
    return fmt::format("its name is {:?}, and this one's is {:?}", earlier.suite, heading.suite);
  std::map<std::string_view, const Case*> by_id;
  for (const Case& one : cases) by_id.emplace(one.id, &one);
  for (const Result& result : earlier.cases) {
    const auto found = by_id.find(result.id);
    if (found == by_id.end()) return fmt::format("its case {} is not among those to run", result.id);
    const Case& now = *found->second;
    // An id leaves out how a case is measured and judged, and both it and this line leave out the values in `env`.
    if (now.reproduce != result.reproduce &&
        (now.name != result.name || blank_result(now).params.json() != result.params.json()))
      return fmt::format("its case {} is now {}", result.reproduce, now.reproduce);
    if (!changed_variables(result, blank_result(now)).empty())
      return fmt::format("a variable in the `env` of its case {} now has another value", result.id);
  }
  return std::nullopt;
}

std::optional<std::string> other_machine(const Results& earlier, const Results& heading) {
  std::vector<Difference> differences = machine_differences(earlier.machine, heading.machine, Likeness::identity);
  for (const Result& result : earlier.cases) {
    const std::optional<std::string>& host = result.execution.host;
    if (!differences.empty()) break;
    if (host && !heading.hosts.has(*host)) return fmt::format("its host {} is not among --hosts", *host);
    if (was_measured(result))
      differences = machine_differences(machine_of(earlier, result), machine_of(heading, result), Likeness::identity);
  }
  if (earlier.hosts.keys().empty() && !heading.hosts.keys().empty()) return "it was run without --hosts";
  return differences.empty() ? std::nullopt : std::optional(differences_text(differences));
}

/// A library that is not here may be on the hosts, and nothing says that it changed.
std::optional<std::filesystem::path> rebuilt_library(const Results& earlier, std::span<const Case> cases) {
  // A result has lost the bytes of a path that are not UTF-8.
  std::map<std::string_view, const Params*> params;
  for (const Case& one : cases) params.emplace(one.id, &one.params);
  std::map<std::filesystem::path, std::string> hashes;
  for (const Result& result : earlier.cases) {
    const std::optional<std::filesystem::path> library = library_of(*params.at(result.id));
    if (std::error_code ignored; !library || !result.work.library_hash || !is_regular_file(*library, ignored)) continue;
    if (!hashes.contains(*library)) hashes[*library] = sha256(read_file(*library));
    if (hashes[*library] != *result.work.library_hash) return library;
  }
  return std::nullopt;
}

/// Says which file that a finished case read is no longer the same, if any.
std::optional<std::string> changed_input(const Results& earlier, std::span<const Case> cases,
                                         const std::string& results_file) {
  std::map<std::string_view, const Case*> by_id;
  for (const Case& one : cases) by_id.emplace(one.id, &one);
  struct Uses {
    std::set<std::string> fingerprints;
    bool all_have_setup = true;
  };
  std::map<std::filesystem::path, Uses> uses;
  for (const Result& result : earlier.cases) {
    if (result.execution.input_files.empty()) continue;
    const Params& params = by_id.at(result.id)->params;
    const std::vector<NamedFile> files = files_named_by(params);
    for (const InputFile& input : result.execution.input_files) {
      const auto file = std::ranges::find(files, input.place, &NamedFile::place);
      if (file != files.end()) {
        uses[file->path].fingerprints.insert(input.fingerprint);
        uses[file->path].all_have_setup &= params.has("setup");
      } else if (!params.has("setup")) {  // which may make it again
        return fmt::format("the file of `{}` in the case {} was there", input.place, result.id);
      }
    }
  }
  for (const auto& [path, use] : uses) {
    const auto any_differs_from = [&](const std::string& one) {
      return std::ranges::any_of(use.fingerprints, [&](const auto& other) { return fingerprints_differ(one, other); });
    };
    const bool is_built_for_each_case = use.all_have_setup && any_differs_from(*use.fingerprints.begin());
    if (is_built_for_each_case || same_file(path, results_file)) continue;
    if (any_differs_from(file_fingerprint(path))) return fmt::format("{} was different", path.string());
  }
  return std::nullopt;
}

bool has_every_case(const Results& earlier, std::span<const Case> cases, const Results& heading) {
  std::set<std::string_view> ids;
  for (const Result& result : earlier.cases) ids.insert(result.id);
  return earlier.complete && ids.size() == cases.size() && earlier.hosts.keys().size() == heading.hosts.keys().size();
}

}  // namespace

Resumed run_to_resume(const std::string& file, std::span<const Case> cases, Results& heading, bool has_own_baseline) {
  if (!std::filesystem::exists(file)) {
    notice("tbench: {} does not exist yet, so the run starts from its first case", file);
    return {};
  }
  auto [earlier, baseline] = load_run(file);
  constexpr std::string_view kRemedy = "Give another file, or leave out --resume to start again and replace it";
  if (is_plan(earlier)) throw UsageError("--resume: {} is a plan, and has no measurements. {}", file, kRemedy);
  if (std::ranges::any_of(earlier.cases, [](const Result& result) { return result.against.has_value(); }))
    throw UsageError("--resume: {} is from a run with --against, which cannot be resumed. {}", file, kRemedy);
  if (std::ranges::any_of(earlier.cases, [](const Result& result) { return !result.laps.empty(); }))
    throw UsageError("--resume: {} is from a run with --for, which cannot be resumed. {}", file, kRemedy);
  if (const std::optional<std::string> why = other_suite(earlier, cases, heading)) {
    throw UsageError("--resume: {} holds results of another suite: {}. {}", file, *why, kRemedy);
  }
  if (const std::optional<std::string> why = other_machine(earlier, heading)) {
    throw UsageError("--resume: {} holds results of another machine ({}). {}", file, *why, kRemedy);
  }
  if (const auto library = rebuilt_library(earlier, cases)) {
    throw UsageError("--resume: {} holds results of another build of {}. {}", file, library->string(), kRemedy);
  }
  if (const std::optional<std::string> why = changed_input(earlier, cases, file)) {
    throw UsageError("--resume: {} holds results from when {}. {}", file, *why, kRemedy);
  }
  heading.started = earlier.started;
  if (heading.label.empty()) heading.label = earlier.label;
  if (has_own_baseline) baseline.reset();
  if (baseline && !baseline->results.complete)
    throw UsageError("--resume: {} was gated on a run that was stopped. Give a finished one with --baseline", file);
  const bool is_judged = baseline && has_every_case(earlier, cases, heading);
  // Their status came from a gate, which is to judge anew.
  if (!is_judged) std::erase_if(earlier.cases, [](const Result& result) { return !result.retakes.empty(); });
  return {std::move(earlier.cases), std::move(baseline), is_judged};
}

}  // namespace tbench
