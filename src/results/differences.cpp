#include "results/differences.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "base/json.hpp"
#include "results/causes.hpp"
#include "results/hidden_env.hpp"
#include "results/units.hpp"
#include "stats/summary.hpp"

namespace tbench {
namespace {

using Differences = std::vector<Difference>;

struct MachineKey {
  std::string_view key;
  std::string_view title;
  Likeness part_of = Likeness::everything;
  bool bytes = false;
};

/// In the order in which they are told. Any other key follows under its own name.
constexpr MachineKey kMachineKeys[] = {
    {"cpu", "CPU", Likeness::kind},
    {"architecture", "architecture", Likeness::kind},
    {"isa", "instruction set (isa)", Likeness::kind},
    {"threads", "threads", Likeness::kind},
    {"cpu_quota", "CPU quota", Likeness::kind},
    {"hostname", "host name", Likeness::identity},
    {"libraries", "library", Likeness::identity},
    {"kernel", "OS kernel"},
    {"memory", "memory", Likeness::everything, true},
    {"l1d_cache", "L1 data cache", Likeness::everything, true},
    {"l2_cache", "L2 cache", Likeness::everything, true},
    {"l3_cache", "L3 cache", Likeness::everything, true},
};

const Json& member(const Json& object, std::string_view key) {
  static const Json null;
  const auto found = object.find(key);
  return found == object.end() ? null : *found;
}

std::vector<std::string> keys_of_either(const Json& base, const Json& other) {
  std::vector<std::string> keys;
  for (const Json* object : {&base, &other}) {
    if (!object->is_object()) continue;
    for (const auto& [key, value] : object->get_ref<const Json::object_t&>()) {
      if (std::ranges::find(keys, key) == keys.end()) keys.push_back(key);
    }
  }
  return keys;
}

std::string text_of(const Json& value, std::string_view absent = "none") {
  if (value.is_null()) return std::string(absent);
  return value.is_string() ? value.get<std::string>() : json_text(value);
}

/// The words of a list that the other list lacks.
std::string only_in(const Json& list, const Json& other) {
  std::vector<std::string> words;
  for (const Json& item : list) {
    if (std::find(other.begin(), other.end(), item) == other.end()) words.push_back(text_of(item));
  }
  return words.empty() ? "nothing more" : fmt::format("{}", fmt::join(words, " "));
}

void add_values(Differences& all, const std::string& what, const Json& base, const Json& other, bool bytes = false) {
  if (base == other) return;
  if (base.is_object() && other.is_object()) {
    for (const std::string& key : keys_of_either(base, other)) {
      add_values(all, fmt::format("{} {}", what, key), member(base, key), member(other, key));
    }
  } else if (base.is_array() && other.is_array() && !base.empty() && base[0].is_object()) {
    if (base.size() != other.size()) all.push_back({what, fmt::to_string(base.size()), fmt::to_string(other.size())});
    for (size_t i = 0; i < std::min(base.size(), other.size()); ++i) {
      add_values(all, fmt::format("{} {}", what, i), base[i], other[i]);
    }
  } else if (base.is_array() && other.is_array()) {
    all.push_back({what, only_in(base, other), only_in(other, base)});
  } else if (bytes && base.is_number() && other.is_number()) {
    Difference difference{what, scaled_text(base, "B"), scaled_text(other, "B")};
    if (difference.base != difference.other) all.push_back(std::move(difference));
  } else {
    all.push_back({what, text_of(base), text_of(other)});
  }
}

/// Peaks are measurements, and never quite the same.
void add_peaks(Differences& all, const Json& base, const Json& other) {
  constexpr double kLeastChange = 0.1;
  if (!base.is_array() || !other.is_array()) return;
  for (size_t i = 0; i < std::min(base.size(), other.size()); ++i) {
    for (const auto& [key, unit] : {std::pair("gflops", "FLOP/s"), std::pair("gbps", "B/s")}) {
      const Json& before = member(base[i], key);
      const Json& after = member(other[i], key);
      if (!before.is_number() || !after.is_number()) continue;
      if (std::abs(after.get<double>() / before.get<double>() - 1) < kLeastChange) continue;
      all.push_back({i == 0 ? "peak of one thread" : "peak of all threads",
                     scaled_text(before.get<double>() * 1e9, unit), scaled_text(after.get<double>() * 1e9, unit)});
    }
  }
}

/// Counts what several cases share, to tell it once.
class Tally {
 public:
  void add(std::string what, std::string base, std::string other) {
    if (base != other) ++counts_[{std::move(what), std::move(base), std::move(other)}];
  }

  void move_to(Differences& all) {
    constexpr size_t kMost = 8;
    std::vector<std::pair<std::array<std::string, 3>, size_t>> common(counts_.begin(), counts_.end());
    std::ranges::stable_sort(common, std::greater{}, [](const auto& entry) { return entry.second; });
    for (const auto& [parts, count] : common | std::views::take(kMost)) {
      all.push_back({fmt::format("{}, in {}", parts[0], count_text(count, "case")), parts[1], parts[2]});
    }
    if (common.size() > kMost) all.push_back({fmt::format("and {} more", common.size() - kMost), "", ""});
    counts_.clear();
  }

 private:
  std::map<std::array<std::string, 3>, size_t> counts_;
};

/// An id holds `${NAME}` as written, so one id can stand for two sizes. Paths differ between checkouts anyway.
std::vector<std::string> keys_set_otherwise(const Result& before, const Result& after) {
  std::vector<std::string> keys = after.params.keys();
  std::erase_if(keys, [&](const std::string& key) {
    const Json& value = member(after.params.json(), key);
    return value == member(before.params.json(), key) || value.is_object() ||
           after.id.find(fmt::format("/{}=", key)) == std::string::npos ||
           text_of(value).find('/') != std::string::npos;
  });
  return keys;
}

void tally_keys(Tally& tally, const Results& base, const RunComparison& run, const CaseComparison& pair,
                std::span<const std::string> ignore) {
  const auto value_in = [](const Results& results, const Result& result, const std::string& key) {
    if (key == "host") return result.execution.host.value_or("none");
    // With no cap, a case has the machine's own instruction set.
    const std::string absent = key == "isa" ? text_of(member(machine_of(results, result).json(), key), "auto") : "auto";
    return text_of(member(result.params.json(), key), absent);
  };
  std::set<std::string> keys(ignore.begin(), ignore.end());
  for (std::string& key : keys_set_otherwise(*pair.before, *pair.after)) keys.insert(std::move(key));
  for (const std::string& key : keys) {
    tally.add(key == "isa" ? "instruction set (isa)" : key, value_in(base, *pair.before, key),
              value_in(*run.results, *pair.after, key));
  }
  for (const std::string& name : changed_variables(*pair.before, *pair.after)) {
    tally.add("env." + name, "(hidden)", "(another value)");
  }
  const auto &before = pair.before->work.device_name, &after = pair.after->work.device_name;
  if (before && after) tally.add("device", *before, *after);
}

std::optional<double> usual_clock(const Results& results) {
  std::vector<double> clocks;
  for (const Result& result : results.cases) {
    for (const Evidence& evidence : result.measurement.evidence) {
      if (evidence.clock) clocks.push_back(*evidence.clock);
    }
  }
  return clocks.empty() ? std::nullopt : std::optional(median(std::move(clocks)));
}

void add_clock(Differences& all, const Results& base, const Results& other) {
  constexpr double kLeastChange = 0.02;
  const std::optional<double> before = usual_clock(base);
  const std::optional<double> after = usual_clock(other);
  if (!before || !after || std::abs(*after / *before - 1) < kLeastChange) return;
  all.push_back({"clock", fmt::format("{:.2f} GHz", *before), fmt::format("{:.2f} GHz", *after)});
}

}  // namespace

Differences machine_differences(const Params& base, const Params& other, Likeness likeness) {
  Differences all;
  for (const MachineKey& known : kMachineKeys) {
    if (known.part_of > likeness) continue;
    add_values(all, std::string(known.title), member(base.json(), known.key), member(other.json(), known.key),
               known.bytes);
  }
  if (likeness != Likeness::everything) return all;
  for (const std::string& key : keys_of_either(base.json(), other.json())) {
    if (key.ends_with("peaks") || std::ranges::find(kMachineKeys, key, &MachineKey::key) != std::end(kMachineKeys))
      continue;
    add_values(all, key, member(base.json(), key), member(other.json(), key));
  }
  add_peaks(all, member(base.json(), "peaks"), member(other.json(), "peaks"));
  return all;
}

std::string differences_text(std::span<const Difference> differences) {
  std::vector<std::string> parts;
  for (const auto& [what, base, other] : differences) parts.push_back(fmt::format("{}: {} -> {}", what, base, other));
  return fmt::format("{}", fmt::join(parts, "; "));
}

Differences run_differences(const Results& base, const RunComparison& run, std::span<const std::string> ignore) {
  Differences all = machine_differences(base.machine, run.results->machine, Likeness::everything);
  if (const auto &before = base.revision, &after = run.results->revision;
      before && after && (before->commit != after->commit || before->dirty != after->dirty))
    all.insert(all.begin(), {"commit", revision_text(*before), revision_text(*after)});
  for (const std::string& host : run.results->hosts.keys()) {
    if (!base.hosts.has(host) || !run.results->hosts.has(host)) continue;
    for (Difference& difference :
         machine_differences(base.hosts.mapping(host), run.results->hosts.mapping(host), Likeness::everything)) {
      difference.what += " of " + host;
      all.push_back(std::move(difference));
    }
  }
  add_clock(all, base, *run.results);

  Tally keys;
  Tally kernels;
  for (const CaseComparison& pair : run.cases) {
    if (!pair.before || !pair.after) continue;
    tally_keys(keys, base, run, pair, ignore);
    for (const KernelChange& change : kernel_changes(pair.before->work, pair.after->work)) {
      kernels.add("kernel", change.before, change.after);
    }
  }
  keys.move_to(all);
  kernels.move_to(all);
  return all;
}

}  // namespace tbench
