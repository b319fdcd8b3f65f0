#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "backends/opaque_executable.hpp"

namespace tbench::onnxruntime {

/// From the JSON that the runtime's profiler wrote over several iterations, in the order that the nodes ran.
/// `filter_shapes` is for the convolutions whose weights the runtime has packed, and so no longer shows.
std::vector<NodeTime> node_times(std::string_view trace, const std::map<std::string, Shape>& filter_shapes);

}  // namespace tbench::onnxruntime
