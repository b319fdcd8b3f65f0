#pragma once

#include <condition_variable>
#include <filesystem>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "results/comparison.hpp"
#include "results/result.hpp"
#include "run/process/waiting.hpp"

namespace tbench {

/// The results of a run so far, in suite order, and the file that keeps up with them. Any thread may add to it.
class ResultCollector {
 public:
  /// The numbers of a case in its suite, and of a host in its list.
  using Place = std::pair<size_t, size_t>;

  /// `heading` has no cases. With an empty `file` nothing is saved. The file keeps `baseline` too, which must outlive
  /// this.
  ResultCollector(Results heading, std::filesystem::path file, const Baseline* baseline = nullptr);
  ~ResultCollector();

  /// Saves what it has, so that an earlier run's file cannot pass for this one's.
  void begin();
  /// Adds or replaces a result. It is on disk within a second, unless the file is so large that saving so often would
  /// take more than a tenth of the time.
  void enter(Place place, Result result);
  /// For a result that is on disk already.
  void restore(Place place, Result result);
  bool has(Place place) const;
  /// Of the results that come before `place` in the suite.
  std::optional<Result> last_before(Place place, const std::function<bool(const Result&)>& is_wanted) const;

  /// Ends the saving: the last word is the caller's.
  Results close();

 private:
  void insert(Place place, Result result);
  void save();
  void save_when_due();
  void stop_saving();

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  Results results_;
  std::vector<Place> places_;  ///< of `results_.cases`

  std::filesystem::path file_;
  const Baseline* baseline_;
  bool unsaved_ = false;
  bool closed_ = false;
  bool warned_ = false;
  Moment saved_at_;
  Seconds save_time_{0};
  std::thread saver_;
};

}  // namespace tbench
