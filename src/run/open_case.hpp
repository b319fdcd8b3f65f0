#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "results/result.hpp"
#include "run/worker.hpp"

namespace tbench {

/// A case whose worker has built and checked it, and sleeps until it is asked to time it.
/// Whatever goes wrong becomes the result's status and reason, and closes the case. Only Interrupted is thrown.
class OpenCase {
 public:
  bool is_open() const { return worker_ != nullptr; }
  /// See Worker::ask. Nothing if the case is closed, or if this closed it.
  std::optional<Json> ask(std::string_view request, const Json& arguments);

  /// While the case is open it has its `params`, `work`, `unit` and `better`, and awaits its `measurement`.
  Result result;

 private:
  std::unique_ptr<Worker> worker_;
};

}  // namespace tbench
