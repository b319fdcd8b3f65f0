#include "run/supervisor/result_collector.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/notice.hpp"
#include "results/result_json.hpp"

namespace tbench {
namespace {

constexpr Seconds kUsualDelay{0.8};
constexpr int kPausePerSaveTime = 10;

}  // namespace

ResultCollector::ResultCollector(Results heading, std::filesystem::path file, const Baseline* baseline)
    : results_(std::move(heading)), file_(std::move(file)), baseline_(baseline) {
  if (!file_.empty()) saver_ = std::thread([this] { save_when_due(); });
}

ResultCollector::~ResultCollector() { stop_saving(); }

void ResultCollector::begin() {
  const std::lock_guard lock(mutex_);
  if (!file_.empty()) save();
  // The first result need not wait for the pause that follows a save.
  save_time_ = {};
}

void ResultCollector::enter(Place place, Result result) {
  const std::lock_guard lock(mutex_);
  insert(place, std::move(result));
  if (file_.empty()) return;
  unsaved_ = true;
  // Between two cases is the best time, since the other thread would save while the next one is timed.
  if (now() >= saved_at_ + save_time_ * kPausePerSaveTime) save();
  changed_.notify_one();
}

void ResultCollector::restore(Place place, Result result) {
  const std::lock_guard lock(mutex_);
  insert(place, std::move(result));
}

bool ResultCollector::has(Place place) const {
  const std::lock_guard lock(mutex_);
  return std::ranges::binary_search(places_, place);
}

std::optional<Result> ResultCollector::last_before(Place place,
                                                   const std::function<bool(const Result&)>& is_wanted) const {
  const std::lock_guard lock(mutex_);
  for (auto index = std::ranges::lower_bound(places_, place) - places_.begin(); index-- > 0;) {
    if (is_wanted(results_.cases[index])) return results_.cases[index];
  }
  return std::nullopt;
}

Results ResultCollector::close() {
  stop_saving();
  return std::move(results_);
}

void ResultCollector::insert(Place place, Result result) {
  const auto found = std::ranges::lower_bound(places_, place);
  const auto slot = results_.cases.begin() + (found - places_.begin());
  if (found != places_.end() && *found == place) {
    *slot = std::move(result);
  } else {
    places_.insert(found, place);
    results_.cases.insert(slot, std::move(result));
  }
}

void ResultCollector::save() {
  const Moment start = now();
  try {
    save_results(results_, baseline_, file_);
  } catch (const std::exception& error) {
    if (!std::exchange(warned_, true)) notice("tbench: {}; the run goes on and tries again", error.what());
  }
  unsaved_ = false;
  saved_at_ = now();
  save_time_ = saved_at_ - start;
}

void ResultCollector::save_when_due() {
  std::unique_lock lock(mutex_);
  while (!closed_) {
    const Moment due = saved_at_ + std::max(kUsualDelay, save_time_ * kPausePerSaveTime);
    if (!unsaved_) {
      changed_.wait(lock);
    } else if (now() < due) {
      changed_.wait_for(lock, due - now());
    } else {
      save();
    }
  }
}

void ResultCollector::stop_saving() {
  if (!saver_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    closed_ = true;
  }
  changed_.notify_one();
  saver_.join();
}

}  // namespace tbench
