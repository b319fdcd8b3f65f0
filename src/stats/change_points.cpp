#include "stats/change_points.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>
#include <utility>

#include "stats/summary.hpp"

namespace tbench {
namespace {

constexpr size_t kShortestLevel = kFewestPointsForAChange / 2;
constexpr double kErrorsOfASpike = 3;
/// The price of a change, in chi-squared, is this times the logarithm of the series' length, and at least the other.
constexpr double kPenaltyGrowth = 4;
constexpr double kLeastPenalty = 14;

/// With the error that the series shows beyond what its points know of. Differences between near points show it
/// whatever the levels are; the farther ones also catch a machine's slow spells.
std::vector<SeriesPoint> with_scatter(std::span<const SeriesPoint> series) {
  constexpr double kMedianDifferenceInErrors = 0.9539;  // 0.6745 times the root of 2
  const size_t lag = std::clamp<size_t>(series.size() / 12, 1, 4);
  std::vector<double> differences, errors;
  for (size_t i = lag; i < series.size(); ++i) {
    differences.push_back(std::abs(series[i].value - series[i - lag].value));
    errors.push_back(series[i].error);
  }
  const double unknown =
      std::max(0.0, std::pow(median(differences) / kMedianDifferenceInErrors, 2) - std::pow(median(errors), 2));
  std::vector<SeriesPoint> points(series.begin(), series.end());
  for (SeriesPoint& point : points) point.error = std::sqrt(point.error * point.error + unknown);
  return points;
}

/// Hampel's filter. The median of five keeps an edge where it is, and ignores up to two points in a row.
std::vector<SeriesPoint> without_spikes(std::span<const SeriesPoint> series) {
  constexpr size_t kWindow = 2 * kShortestLevel - 1;
  std::vector<SeriesPoint> points(series.begin(), series.end());
  for (size_t i = 0; i < series.size(); ++i) {
    const size_t start = std::min(i - std::min(i, kWindow / 2), series.size() - kWindow);
    double near[kWindow];
    std::ranges::transform(series.subspan(start, kWindow), near, &SeriesPoint::value);
    std::ranges::sort(near);
    const double usual = near[kWindow / 2];
    if (std::abs(series[i].value - usual) > kErrorsOfASpike * series[i].error) points[i].value = usual;
  }
  return points;
}

/// Weighted least squares over any stretch, from running sums.
class Fits {
 public:
  struct Line {
    double slope, slope_error, misfit;
  };

  explicit Fits(std::span<const SeriesPoint> points) : origin_(points[0].value), sums_(1) {
    for (const SeriesPoint& point : points) {
      const double w = 1 / (point.error * point.error), x = sums_.size() - 1, y = point.value - origin_;
      const Sums& s = sums_.back();
      sums_.push_back({s.w + w, s.y + w * y, s.yy + w * y * y, s.x + w * x, s.xx + w * x * x, s.xy + w * x * y});
    }
  }

  double level(size_t from, size_t to) const { return origin_ + (sums_[to].y - sums_[from].y) / weight(from, to); }
  double weight(size_t from, size_t to) const { return sums_[to].w - sums_[from].w; }

  /// Chi-squared about the level.
  double misfit(size_t from, size_t to) const {
    const Sums &a = sums_[from], &b = sums_[to];
    return b.yy - a.yy - (b.y - a.y) * (b.y - a.y) / (b.w - a.w);
  }

  Line line(size_t from, size_t to) const {
    const Sums &a = sums_[from], &b = sums_[to];
    const double xx = b.xx - a.xx - (b.x - a.x) * (b.x - a.x) / (b.w - a.w);
    const double xy = b.xy - a.xy - (b.x - a.x) * (b.y - a.y) / (b.w - a.w);
    return {xy / xx, 1 / std::sqrt(xx), misfit(from, to) - xy * xy / xx};
  }

 private:
  struct Sums {
    double w = 0, y = 0, yy = 0, x = 0, xx = 0, xy = 0;
  };

  double origin_;
  std::vector<Sums> sums_;
};

/// The bounds, from 0 to `count`, of the levels with the least misfit and penalty: optimal partitioning, pruned as in
/// PELT (Killick, Fearnhead and Eckley, 2012).
std::vector<size_t> best_partition(const Fits& fits, size_t count, double penalty) {
  std::vector<double> cost(count + 1, std::numeric_limits<double>::infinity());
  std::vector<size_t> last_start(count + 1), starts;
  cost[0] = 0;
  for (size_t end = kShortestLevel; end <= count; ++end) {
    const size_t newest = end - kShortestLevel;
    if (std::isfinite(cost[newest])) {
      // A start that is a whole penalty behind at `newest` can never catch up with a change there.
      std::erase_if(starts, [&](size_t start) { return cost[start] + fits.misfit(start, newest) > cost[newest]; });
      starts.push_back(newest);
    }
    for (const size_t start : starts) {
      const double total = cost[start] + fits.misfit(start, end) + penalty;
      if (total >= cost[end]) continue;
      cost[end] = total;
      last_start[end] = start;
    }
  }
  std::vector<size_t> bounds{count};
  while (bounds.back() > 0) bounds.push_back(last_start[bounds.back()]);
  std::ranges::reverse(bounds);
  return bounds;
}

/// Levels, of which the first is number 0. The change number N leads to the level of that number.
struct Staircase {
  const Fits& fits;
  std::vector<size_t> bounds;

  size_t levels() const { return bounds.size() - 1; }
  double level(size_t n) const { return fits.level(bounds[n], bounds[n + 1]); }
  double rise(size_t n) const { return level(n) - level(n - 1); }

  /// Whether the points on both sides of the change look more like a step than like a slope.
  bool is_sharp(size_t n) const {
    const size_t at = bounds[n], reach = std::min(at - bounds[n - 1], bounds[n + 1] - at);
    return fits.misfit(at - reach, at) + fits.misfit(at, at + reach) <= fits.line(at - reach, at + reach).misfit;
  }

  LevelChange across(size_t first, size_t last) const {
    const double variance =
        1 / fits.weight(bounds[first - 1], bounds[first]) + 1 / fits.weight(bounds[last], bounds[last + 1]);
    return {bounds[first] - 1, bounds[first], bounds[last], level(last) - level(first - 1), std::sqrt(variance)};
  }

  /// Where the slope runs through the outer levels too, their means would understate it.
  LevelChange creep(size_t first, size_t last, double penalty) const {
    const size_t from = bounds[first - 1], to = bounds[last + 1];
    double of_stairs = penalty * (last - first);
    for (size_t n = first - 1; n <= last; ++n) of_stairs += fits.misfit(bounds[n], bounds[n + 1]);
    const Fits::Line line = fits.line(from, to);
    const double length = to - 1 - from;
    LevelChange change = line.misfit < of_stairs
                             ? LevelChange{from, from + 1, to - 1, line.slope * length, line.slope_error * length}
                             : across(first, last);
    change.is_creep = true;
    return change;
  }
};

/// A spike beside a step may be of either level, so the step's ends move out past it.
LevelChange clear_of_spikes(LevelChange step, std::span<const SeriesPoint> points, std::span<const double> levels) {
  const auto is_spike = [&](size_t i) {
    return std::abs(points[i].value - levels[i]) > std::abs(step.size) + kErrorsOfASpike * points[i].error;
  };
  for (size_t moves = 1; moves < kShortestLevel; ++moves) {
    step.before -= is_spike(step.before);
    step.first += is_spike(step.first);
  }
  step.last = step.first;
  return step;
}

/// Every point counts here.
LevelChanges changes_among(std::span<const SeriesPoint> series, double least_change) {
  LevelChanges found;
  if (series.size() < kFewestPointsForAChange) {
    for (const SeriesPoint& point : series) found.levels.push_back(point.value);
    return found;
  }
  const std::vector<SeriesPoint> points = with_scatter(series);
  const Fits fits(without_spikes(points));
  const double penalty = std::max(kLeastPenalty, kPenaltyGrowth * std::log(points.size()));
  const Staircase stairs{fits, best_partition(fits, points.size(), penalty)};
  for (size_t n = 0; n < stairs.levels(); ++n) found.levels.resize(stairs.bounds[n + 1], stairs.level(n));

  const auto is_step = [&](size_t n) { return std::abs(stairs.rise(n)) >= least_change && stairs.is_sharp(n); };
  for (size_t first = 1, last = 1; first < stairs.levels(); first = ++last) {
    if (is_step(first)) {
      found.changes.push_back(clear_of_spikes(stairs.across(first, first), points, found.levels));
      continue;
    }
    while (last + 1 < stairs.levels() && !is_step(last + 1) && stairs.rise(last + 1) * stairs.rise(first) > 0) ++last;
    if (std::abs(stairs.across(first, last).size) >= least_change)
      found.changes.push_back(stairs.creep(first, last, penalty));
  }

  for (const SeriesPoint& point : points | std::views::reverse | std::views::take(kShortestLevel - 1)) {
    if (std::abs(point.value - found.levels.back()) < std::max(least_change, (kErrorsOfASpike + 1) * point.error))
      break;
    ++found.unsettled;
  }
  return found;
}

/// Those at `places`, which rise.
LevelChanges changes_at(std::span<const SeriesPoint> series, const std::vector<size_t>& places, double least_change) {
  std::vector<SeriesPoint> chosen;
  chosen.reserve(places.size());
  for (const size_t place : places) chosen.push_back(series[place]);
  return changes_among(chosen, least_change);
}

/// Where too few are trusted, the next best must do.
std::vector<size_t> places_that_count(std::span<const SeriesPoint> series, double least_change) {
  std::vector<size_t> trusted;
  for (const Trust worst : {Trust::calm, Trust::suspect, Trust::disturbed}) {
    trusted.clear();
    for (size_t i = 0; i < series.size(); ++i) {
      if (series[i].trust <= worst) trusted.push_back(i);
    }
    if (trusted.size() >= kFewestPointsForAChange) break;
  }
  if (trusted.size() == series.size()) return trusted;
  const std::vector<double> levels = changes_at(series, trusted, least_change).levels;
  std::vector<size_t> places;
  for (size_t i = 0, next = 0; i < series.size(); ++i) {
    const bool is_trusted = next < trusted.size() && trusted[next] == i;
    const double around = std::max(levels[next - (next > 0)], levels[std::min(next, levels.size() - 1)]);
    if (is_trusted ||
        (series[i].trust == Trust::suspect && series[i].value < around + kErrorsOfASpike * series[i].error))
      places.push_back(i);
    next += is_trusted;
  }
  return places;
}

}  // namespace

LevelChanges find_level_changes(std::span<const SeriesPoint> series, double least_change) {
  const std::vector<size_t> places = places_that_count(series, least_change);
  LevelChanges found = changes_at(series, places, least_change);
  for (LevelChange& change : found.changes) {
    for (size_t* point : {&change.before, &change.first, &change.last}) *point = places[*point];
  }
  const std::vector<double> levels = std::exchange(found.levels, {});
  found.counts.resize(series.size());
  for (size_t i = 0; i < places.size(); ++i) {
    found.levels.resize(i + 1 < places.size() ? places[i + 1] : series.size(), levels[i]);
    found.counts[places[i]] = true;
  }
  const size_t set_aside = places.empty() ? 0 : series.size() - 1 - places.back();
  const auto is_high = [&](const SeriesPoint& point) { return point.value > levels.back() + least_change; };
  if (found.unsettled > 0) {
    found.unsettled = series.size() - places[places.size() - found.unsettled];
  } else if (set_aside >= kShortestLevel && std::ranges::all_of(series.last(set_aside), is_high)) {
    found.unsettled = set_aside;
  }
  return found;
}

}  // namespace tbench
