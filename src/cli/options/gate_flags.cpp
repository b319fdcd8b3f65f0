#include "cli/options/gate_flags.hpp"

#include <algorithm>
#include <ranges>

#include "base/error.hpp"
#include "base/notice.hpp"
#include "base/text.hpp"
#include "report/printable.hpp"
#include "results/differences.hpp"
#include "run/baseline_gate.hpp"
#include "suite/keys/key_hints.hpp"
#include "suite/keys/key_table.hpp"
#include "suite/values/scalars.hpp"

namespace tbench {
namespace {

std::string known_key(std::string_view key) {
  std::vector<std::string_view> keys(suite::all_key_names().begin(), suite::all_key_names().end());
  keys.emplace_back("host");
  if (std::ranges::find(keys, key) != keys.end()) return std::string(key);
  const std::optional<std::string_view> meant = suite::meant_key(key, keys);
  throw UsageError("--ignore: no case has a key {:?}; {}", key,
                   meant ? fmt::format("did you mean {}?", *meant) : "`tbench ops` lists the keys");
}

}  // namespace

std::vector<Option> compare_flag_options(CompareFlags& flags, std::string_view max_regression_help) {
  return {
      {"--max-regression", &flags.max_regression, "PCT", max_regression_help},
      {"--ignore", &flags.ignore, "KEY", "Match cases that differ in this key, such as device, dtype, isa or host"}};
}

double percentage_of_flag(std::string_view flag, const std::string& text) try {
  return suite::parse_percentage(text);
} catch (const UsageError& error) {
  throw UsageError("{}: {}", flag, error.what());
}

CompareOptions compare_options_from(const CompareFlags& flags) {
  CompareOptions options{.gated = flags.max_regression.has_value()};
  if (flags.max_regression) options.threshold = percentage_of_flag("--max-regression", *flags.max_regression);
  for (const std::string& list : flags.ignore) {
    for (const auto key : std::views::split(list, ','))
      options.ignore.push_back(known_key(trimmed({key.begin(), key.end()})));
  }
  return options;
}

std::vector<Option> baseline_options(BaselineFlags& flags) {
  return joined({{{"--baseline", &flags.file, "FILE",
                   "Compare with these saved results; fail if a case is slower, missing or broken"}},
                 compare_flag_options(flags.compare,
                                      "How much slower than the baseline or revision a case may be (default: 5%)")});
}

std::optional<Baseline> load_baseline(const BaselineFlags& flags, std::span<const Case> cases,
                                      std::span<const std::string> filters, const Params& machine,
                                      WithSamples samples) {
  if (!flags.file) {
    if (!flags.compare.ignore.empty()) throw UsageError("--ignore needs --baseline FILE, to match cases with");
    if (!flags.compare.max_regression) return std::nullopt;
    throw UsageError(
        "--max-regression needs --baseline FILE or --against REV. To gate a `versus`, use --set max_regression=PCT");
  }
  Baseline baseline = baseline_for(cases, filters, *flags.file, samples, compare_options_from(flags.compare));
  const std::vector<Difference> differences = machine_differences(baseline.results.machine, machine, Likeness::kind);
  if (!differences.empty()) {
    notice(
        "tbench: WARNING: the baseline comes from ANOTHER KIND OF MACHINE ({}).\n"
        "tbench: The gate will compare the machines as well as the code. Record a baseline on this one.",
        printable(differences_text(differences)));
  }
  return baseline;
}

}  // namespace tbench
