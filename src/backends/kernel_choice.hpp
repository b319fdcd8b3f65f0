#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "base/suppliers.hpp"
#include "graph/graph.hpp"

namespace tbench {

/// The rule for every device. `impl: auto` takes a node's first candidate that does not decline. A named supplier gets
/// each node that it has a candidate for, and the others go as under `auto`, but it must do some of the case's own
/// work.
class KernelChoice {
 public:
  /// Throws Unsupported if `impl` is not for this device.
  KernelChoice(DeviceKind device, const std::string& impl);

  /// Calls `try_lower` with rows of `kCandidates` until it returns true. Returns the last one's supplier if all
  /// decline.
  std::optional<Supplier> lower(const Graph& graph, const Node& node, const std::function<bool(size_t row)>& try_lower);

  /// Call it after the last node. Throws Unsupported if the named supplier would not be timed, and else returns a
  /// warning if others stand in for it.
  std::optional<std::string> finish() const;

 private:
  void record(const Graph& graph, const Node& node, Supplier supplier);

  DeviceKind device_;
  std::optional<Supplier> wanted_;
  bool wanted_is_timed_ = false;
  std::string first_lacking_;  ///< of the case's own timed ops
  std::map<Supplier, std::set<std::string>> stand_ins_;
};

}  // namespace tbench
