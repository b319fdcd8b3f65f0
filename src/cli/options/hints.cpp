#include "cli/options/hints.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "suite/keys/key_hints.hpp"
#include "suite/keys/key_table.hpp"

namespace tbench {
namespace {

struct Hint {
  std::string_view words;
  std::string_view meant;
  /// For a flag: the option that a command must have for the hint to fit.
  std::string_view needs;

  bool is_for(std::string_view word) const {
    return fmt::format(" {} ", words).find(fmt::format(" {} ", word)) != std::string::npos;
  }
};

constexpr Hint kCommandHints[] = {
    {"list ls", "`tbench plan SUITE` for a suite's cases, or `tbench ops` for ops and models"},
    {"check validate lint dry-run", "`tbench plan`"},
    {"diff cmp", "`tbench compare`"},
    {"bench benchmark test exec start measure time", "`tbench run`"},
    {"trend trends log", "`tbench history`"},
    {"blame find", "`tbench bisect`"},
    {"profile", "`tbench run --profile`"},
    {"show view export render convert", "`tbench report`"},
    {"info env sysinfo devices doctor", "`tbench machine`"},
    {"new create", "`tbench init`"},
    {"models keys", "`tbench ops`"},
    {"version -v", "`tbench --version`"},
};

constexpr Hint kFlagHints[] = {
    {"-o --out --output --output-file --save --benchmark-out", "--json FILE, or another report's flag", "--json"},
    {"--export-json --benchmark-json", "--json", "--json"},
    {"--export-csv", "--csv", "--csv"},
    {"--export-markdown --md", "--markdown", "--markdown"},
    {"--junitxml --junit-xml --xml", "--junit", "--junit"},
    {"--output-format --benchmark-format --reporter", "--format", "--format"},
    {"-k -f --benchmark-filter --gtest-filter --only --select --match --grep --bench", "--filter GLOB", "--filter"},
    {"-n --dry-run --dryrun --list --list-tests --collect-only --benchmark-list-tests", "`tbench plan`", "--filter"},
    {"-c --config --suite --file", "the suite's file with no flag", "--filter"},
    {"-j -t --jobs", "--set threads=N", "--set"},
    {"-w", "--set warmup=N", "--set"},
    {"-r", "--repeats", "--repeats"},
    {"-d --gpu --cuda --cpu", "--device", "--device"},
    {"-D -p --param --define --override", "--set KEY=VALUE", "--set"},
    {"--fp16 --half", "--set dtype=f16", "--set"},
    {"--bf16", "--set dtype=bf16", "--set"},
    {"--compare --compare-to --base --benchmark-compare", "--baseline", "--baseline"},
    {"--rev --revision --ref --commit --since", "--against REV", "--against"},
    {"--threshold --fail-threshold --benchmark-compare-fail", "--max-regression", "--max-regression"},
    {"-H --host --hostfile --machinefile --nodes --nodelist", "--hosts", "--hosts"},
    {"-v --debug --show-output", "--verbose", "--verbose"},
    {"-q --silent --no-progress", "--quiet", "--quiet"},
    {"--continue", "--resume", "--resume"},
    {"--tag", "--label", "--label"},
};

}  // namespace

std::string command_meant(std::string_view word, const std::vector<std::string_view>& commands) {
  if (word.ends_with(".yaml") || word.ends_with(".yml")) return fmt::format("`tbench run {}`", word);
  for (const Hint& hint : kCommandHints) {
    if (hint.is_for(word) || (word.starts_with("--") && hint.is_for(word.substr(2)))) return std::string(hint.meant);
  }
  return std::string(closest_word(word, commands).value_or(""));
}

std::string flag_meant(std::string_view argument, const Command& command) {
  std::vector<std::string_view> options;
  for (const Option& option : command.options) {
    if (!option.is_positional()) options.push_back(option.name);
  }
  const auto has = [&](std::string_view option) { return std::ranges::count(options, option) > 0; };
  const size_t equals = argument.find('=');
  const bool is_long = argument.starts_with("--");
  std::string flag(argument.substr(0, is_long ? equals : 2));
  std::ranges::replace(flag, '_', '-');
  if (has(flag)) return flag;
  for (const Hint& hint : kFlagHints) {
    if (hint.is_for(flag) && has(hint.needs)) return std::string(hint.meant);
  }
  if (const auto key = is_long && has("--set") ? suite::key_for(flag, suite::all_key_names()) : std::nullopt) {
    return fmt::format("--set {}={}", *key, equals == argument.npos ? "VALUE" : argument.substr(equals + 1));
  }
  return std::string(closest_word(argument.substr(0, equals), options).value_or(""));
}

}  // namespace tbench
