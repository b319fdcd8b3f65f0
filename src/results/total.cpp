#include "results/total.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "results/verdict.hpp"

namespace tbench {
namespace {

/// 0 for none. A stored file may hold anything there.
double count_in(const Result* result) {
  if (result == nullptr || !result->params.has("count")) return 0;
  const Json& count = result->params.json()["count"];
  return count.is_number() && count >= 1 && count < 1e19 ? count.get<double>() : 0;
}

/// Of one iteration.
std::optional<double> microseconds_in(const Result* result) {
  const auto seconds = result != nullptr && was_measured(*result) ? seconds_per_iteration(*result) : std::nullopt;
  return seconds ? std::optional(*seconds * 1e6) : std::nullopt;
}

/// A total with nothing in it yet, and the numbers of its cases.
using Basket = std::pair<Total, std::vector<size_t>>;

std::vector<std::string> distinct_texts(std::span<const Result* const> cases, const auto& text_of) {
  std::vector<std::string> texts;
  std::set<std::string> seen{""};
  for (const Result* result : cases) {
    if (std::string text = text_of(*result); seen.insert(text).second) texts.push_back(std::move(text));
  }
  if (texts.empty()) texts.emplace_back();
  return texts;
}

/// One for each host and variant. A race that lacks the variant is there with its control.
std::vector<Basket> baskets_of(std::span<const Result* const> cases) {
  const auto host_of = [](const Result& result) { return result.execution.host.value_or(""); };
  const auto label_of = [](const Result& result) { return result.versus ? result.versus->label : ""; };
  std::set<std::pair<std::string_view, std::string_view>> labels_by_race;
  for (const Result* result : cases) {
    if (result->versus) labels_by_race.emplace(result->versus->control, result->versus->label);
  }
  const auto stands_for = [&](const Result& result, const std::string& variant) {
    if (!result.versus || result.versus->label == variant) return true;
    return is_versus_control(result) && !labels_by_race.contains({result.id, variant});
  };
  std::vector<Basket> baskets;
  const std::vector<std::string> variants = distinct_texts(cases, label_of);
  for (const std::string& host : distinct_texts(cases, host_of)) {
    for (const std::string& variant : variants) {
      Basket& basket = baskets.emplace_back(Total{host, variant}, std::vector<size_t>());
      for (size_t number = 0; number < cases.size(); ++number) {
        const Result& result = *cases[number];
        if (result.execution.host.value_or(host) == host && stands_for(result, variant))
          basket.second.push_back(number);
      }
    }
  }
  return baskets;
}

/// The ends of the cases' intervals are summed, as if all erred one way: what slows one case of a run slows others.
class Sums {
 public:
  explicit Sums(Total& total) : total_(total) {}

  void add(const Portion& portion, double shortest, double longest) {
    total_.portions.push_back(portion);
    total_.time = total_.time.value_or(0) + portion.time;
    total_.base_time = total_.base_time.value_or(0) + portion.base_time;
    shortest_ += std::min(shortest, portion.time);
    longest_ += std::max(longest, portion.time);
  }

  Speedup speedup() const {
    const double base = *total_.base_time;
    return {base / *total_.time, base / longest_, base / shortest_};
  }

 private:
  Total& total_;
  double shortest_ = 0;
  double longest_ = 0;
};

}  // namespace

std::string Total::title() const { return host.empty() || variant.empty() ? host + variant : host + " " + variant; }

std::vector<Total> totals_of(const Results& results) {
  std::vector<const Result*> counted;
  for (const Result& result : results.cases) {
    if (count_in(&result) > 0) counted.push_back(&result);
  }
  if (counted.empty() || is_plan(results)) return {};
  std::map<std::pair<std::string_view, std::optional<std::string>>, const Result*> controls;
  for (const Result& result : results.cases) {
    if (is_versus_control(result)) controls[{result.id, result.execution.host}] = &result;
  }

  std::vector<Total> totals;
  for (auto& [total, members] : baskets_of(counted)) {
    Sums sums(total);
    bool has_rival = false;
    bool is_raced_whole = true;
    for (const size_t number : members) {
      const Result& result = *counted[number];
      if (!microseconds_in(&result)) {
        total.left_out.push_back(&result);
        continue;
      }
      const double count = count_in(&result);
      const double time = count * *microseconds_in(&result);
      const bool is_rival = result.versus && !is_versus_control(result);
      const Result* control = is_rival ? controls[{result.versus->control, result.execution.host}] : &result;
      const Speedup speedup = result.speedup.value_or(Speedup());
      has_rival |= is_rival;
      is_raced_whole &= !is_rival || (result.speedup && microseconds_in(control));
      const double base_count = count_in(control) > 0 ? count_in(control) : count;
      sums.add({&result, count, time, base_count * microseconds_in(control).value_or(0)},
               time * speedup.ratio / speedup.high, time * speedup.ratio / speedup.low);
    }
    // A sum of some of the cases would pass for a faster machine.
    if (!total.left_out.empty() || !results.complete) total.time.reset();
    if (total.time && has_rival && is_raced_whole) total.speedup = sums.speedup();
    std::ranges::stable_sort(total.portions, std::greater(), &Portion::time);
    totals.push_back(std::move(total));
  }
  return totals;
}

std::vector<Total> totals_of(const RunComparison& run) {
  const auto count_of = [](const CaseComparison& compared) {
    return count_in(compared.after) > 0 ? count_in(compared.after) : count_in(compared.before);
  };
  std::vector<const CaseComparison*> pairs;
  std::vector<const Result*> counted, missing;
  for (const CaseComparison& compared : run.cases) {
    if (count_of(compared) == 0) continue;
    compared.after ? pairs.push_back(&compared) : missing.push_back(compared.before);
  }
  // In the base's order, so that its sum of the same work is the same to the bit beside every run.
  std::ranges::stable_sort(pairs, {}, &CaseComparison::before);
  for (const CaseComparison* compared : pairs) counted.push_back(compared->after);
  if (counted.empty() && missing.empty()) return {};

  std::vector<Total> totals;
  for (auto& [total, members] : baskets_of(counted)) {
    Sums sums(total);
    for (const size_t number : members) {
      const CaseComparison& compared = *pairs[number];
      const std::optional<double> before = microseconds_in(compared.before), after = microseconds_in(compared.after);
      if (!before || !after) {
        total.left_out.push_back(compared.after);
        continue;
      }
      const double count = count_of(compared);
      const Speedup speedup = compared.speedup.value_or(Speedup());
      sums.add({compared.after, count, count * *after, count * *before}, count * *before / speedup.high,
               count * *before / speedup.low);
    }
    for (const Result* lost : missing) {
      const bool is_here = total.host.empty() || lost->execution.host.value_or(total.host) == total.host;
      if (is_here && (!lost->versus || lost->versus->label == total.variant || is_versus_control(*lost)))
        total.left_out.push_back(lost);
    }
    if (!run.results->complete) total.time = total.base_time = std::nullopt;
    if (total.time) total.speedup = sums.speedup();
    std::ranges::stable_sort(total.portions, std::greater(),
                             [](const Portion& portion) { return std::abs(portion.time - portion.base_time); });
    totals.push_back(std::move(total));
  }
  return totals;
}

}  // namespace tbench
