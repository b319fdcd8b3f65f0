#include "report/names.hpp"

#include <fmt/format.h>

#include <unordered_map>

#include "report/cells.hpp"
#include "report/printable.hpp"

namespace tbench {
namespace {

std::string name_with_id(const Result& result) {
  const bool id_says_all = result.name.empty() || result.id.starts_with(result.name + "/");
  return id_says_all ? result.id : fmt::format("{} {}", result.name, result.id);
}

std::vector<const Result*> cases_of(const Results& results) {
  std::vector<const Result*> cases;
  cases.reserve(results.cases.size());
  for (const Result& result : results.cases) cases.push_back(&result);
  return cases;
}

}  // namespace

std::vector<std::string> distinct_names(std::span<const Result* const> cases, const Spelling& spell) {
  const auto spelt = [&](const Result& result, const std::string& name) {
    return spell ? spell(result, name) : printable(title_of(result, name));
  };
  std::vector<std::string> names;
  std::unordered_map<std::string, int> uses;
  for (const Result* result : cases) {
    names.push_back(spelt(*result, result->name.empty() ? result->id : result->name));
    ++uses[names.back()];
  }
  for (size_t index = 0; index < cases.size(); ++index) {
    if (uses[names[index]] == 1) continue;
    const std::string longer = name_with_id(*cases[index]);
    names[index] = spelt(*cases[index], longer);
    // A spelling may drop what sets two ids apart.
    for (int number = 2; !uses.try_emplace(names[index], 1).second; ++number)
      names[index] = spelt(*cases[index], fmt::format("{} {}", longer, number));
  }
  return names;
}

std::vector<std::string> distinct_names(const Results& results, const Spelling& spell) {
  return distinct_names(cases_of(results), spell);
}

CaseNames::CaseNames(std::span<const Result* const> cases) {
  const auto with_host = [](const Result& result, const std::string& name) {
    return name + '\n' + result.execution.host.value_or("");
  };
  const std::vector<std::string> names = distinct_names(cases, with_host);
  for (size_t index = 0; index < cases.size(); ++index)
    names_.emplace(cases[index], names[index].substr(0, names[index].rfind('\n')));
}

CaseNames::CaseNames(const Results& results) : CaseNames(cases_of(results)) {}

std::string CaseNames::title(const Result& result) const { return title_of(result, name(result)); }

}  // namespace tbench
