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
  std::vector<const Result*> cases;
  cases.reserve(results.cases.size());
  for (const Result& result : results.cases) cases.push_back(&result);
  return distinct_names(cases, spell);
}

}  // namespace tbench
