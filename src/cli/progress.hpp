#pragma once

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

#include "run/supervisor/supervisor.hpp"

namespace tbench {

/// Shows a run on stderr: on a terminal as a bar with the time left, and elsewhere as a line for each result.
class Progress {
 public:
  Progress(size_t case_count, bool may_draw);
  ~Progress();

  RunListener listener();

 private:
  void starting(const Case& next);
  void finished(std::span<const Result> results);
  void draw() const;

  size_t case_count_;
  bool draws_;
  Moment started_ = now();

  std::mutex mutex_;
  std::condition_variable ended_;
  bool is_over_ = false;
  size_t done_ = 0;
  Moment expected_end_;
  std::string current_;
  std::thread ticker_;
};

}  // namespace tbench
