#include "results/value_for_money.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "results/total.hpp"
#include "results/units.hpp"
#include "stats/between_runs.hpp"

namespace tbench {
namespace {

constexpr double kSecondsInAnHour = 3600;

std::optional<Offer> offer_by_geomean(const RunComparison& run) {
  if (!run.geomean) return std::nullopt;
  Offer offer{.label = run.label};
  std::vector<double> lows, highs;
  for (const CaseComparison& compared : run.cases) {
    if (compared.verdict == Verdict::excluded) continue;
    if (compared.speedup) {
      lows.push_back(compared.speedup->low);
      highs.push_back(compared.speedup->high);
    } else if ((compared.before && was_measured(*compared.before)) ||
               (compared.after && was_measured(*compared.after))) {
      ++offer.left_out;
    }
  }
  offer.speedup = {*run.geomean, geometric_mean(lows), geometric_mean(highs)};
  return offer;
}

std::string titled(const std::string& label, const Total& total) {
  return total.title().empty() ? label : fmt::format("{} ({})", label, total.title());
}

/// Each speed-up is over the base's first total, so that any two offers compare.
std::vector<Offer> offers_by_total(const Comparison& comparison) {
  std::vector<Offer> offers;
  const auto add = [&](const std::string& label, double price, double time, const Speedup& own, size_t left_out) {
    const double ratio = offers.empty() ? 1 : *offers.front().time / time;
    offers.push_back({.label = label,
                      .price = price,
                      .speedup = {ratio, ratio * own.low / own.ratio, ratio * own.high / own.ratio},
                      .time = time,
                      .cost = time * 1e-6 / kSecondsInAnHour * price,
                      .left_out = left_out});
  };
  const bool base_has_several = totals_of(*comparison.base).size() > 1;
  std::set<double> base_times;
  for (size_t run = 0; run < comparison.runs.size(); ++run) {
    for (const Total& total : totals_of(comparison.runs[run])) {
      if (!total.speedup) continue;
      if (base_times.insert(*total.base_time).second) {
        add(base_has_several ? titled(comparison.base_label, total) : comparison.base_label, comparison.prices[0],
            *total.base_time, {}, 0);
      }
      add(titled(comparison.runs[run].label, total), comparison.prices[run + 1], *total.time, *total.speedup,
          total.left_out.size());
    }
  }
  return offers;
}

std::vector<Offer> offers_of(const Comparison& comparison) {
  std::vector<Offer> offers = offers_by_total(comparison);
  if (!offers.empty()) return offers;
  offers.push_back({.label = comparison.base_label, .price = comparison.prices[0]});
  for (size_t run = 0; run < comparison.runs.size(); ++run) {
    if (std::optional<Offer> offer = offer_by_geomean(comparison.runs[run])) {
      offer->price = comparison.prices[run + 1];
      offers.push_back(std::move(*offer));
    }
  }
  return offers;
}

std::string advice(const Offer& first, const Offer& second, bool is_sure) {
  const std::string trade =
      fmt::format("{} the speed at {} the price", ratio_text(first.speedup.ratio / second.speedup.ratio),
                  ratio_text(first.price / second.price));
  const auto saving = [](double own, double other) { return percent_text(1 - other / own, 0); };
  const std::string gain = fmt::format(
      "{} less money than {} ({} to {}), with {}", saving(first.value.ratio, second.value.ratio), second.label,
      saving(first.value.low, second.value.high), saving(first.value.high, second.value.low), trade);
  if (is_sure) return fmt::format("choose {}. It does this work for {}", first.label, gain);
  return fmt::format("{} seems to do this work for {}, but noise could explain that saving", first.label, gain);
}

}  // namespace

Recommendation recommendation_of(const Comparison& comparison) {
  Recommendation result{offers_of(comparison)};
  std::vector<Offer>& offers = result.offers;
  for (Offer& offer : offers) {
    const double cheaper = comparison.prices[0] / offer.price;
    offer.value = {offer.speedup.ratio * cheaper, offer.speedup.low * cheaper, offer.speedup.high * cheaper};
  }
  std::ranges::stable_sort(offers, std::greater(), [](const Offer& offer) { return offer.value.ratio; });

  // A machine that cannot do all of the work is no bargain, and sums of different cases do not compare.
  const auto partial = std::ranges::find_if(offers, &Offer::left_out);
  const auto unmeasured = std::ranges::find_if(comparison.runs, [](const RunComparison& run) {
    return !run.geomean || std::ranges::any_of(totals_of(run), [](const Total& total) { return !total.speedup; });
  });
  if (partial != offers.end() || unmeasured != comparison.runs.end()) {
    result.text = fmt::format("{} and {} did not measure the same cases; run both again, or leave those cases out",
                              comparison.base_label, partial != offers.end() ? partial->label : unmeasured->label);
    return result;
  }
  const auto rival = std::ranges::find_if(offers.begin() + 1, offers.end(),
                                          [&](const Offer& offer) { return offer.value.high >= offers[0].value.low; });
  if (rival == offers.end()) result.best = offers[0].label;
  result.text = advice(offers[0], result.best ? offers[1] : *rival, result.best.has_value());
  return result;
}

std::optional<ItemCost> item_cost(const Result* result, double price) {
  if (result == nullptr || !was_measured(*result)) return std::nullopt;
  const auto at_rate = [&](std::string item, double rate) {
    return ItemCost{std::move(item), 1e6 / rate / kSecondsInAnHour * price};
  };
  for (const std::string_view ending : {"/sec", "/s", "/second"}) {
    if (result->unit.ends_with(ending))
      return at_rate(result->unit.substr(0, result->unit.size() - ending.size()), *result->average);
  }
  const std::optional<double> seconds = seconds_per_iteration(*result);
  if (!seconds) return std::nullopt;
  if (result->work.batch > 0) return at_rate("items", static_cast<double>(*result->work.batch) / *seconds);
  return at_rate(result->params.has("command") ? "runs" : "iterations", 1 / *seconds);
}

}  // namespace tbench
