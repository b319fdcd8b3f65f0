#pragma once

// Which algorithms can do a convolution, and which is the first choice. That follows from its sizes alone.

#include <optional>
#include <string_view>
#include <vector>

#include "backends/cpu/tiled/winograd.hpp"
#include "graph/window.hpp"

namespace tbench::cpu {

/// An input with no more channels is read as it lies, since reordering it would cost more than that saves.
constexpr int64_t kChannelsOfPhoto = 4;

/// Nothing unless `algorithm` is one of Winograd's. `kind` gives the direction.
std::optional<Winograd> winograd_of(const Window& window, OpKind kind, std::string_view algorithm);

/// The first choice leads. Empty where only oneDNN can do it.
std::vector<std::string_view> convolution_algorithms(const Window& window, OpKind kind, bool filters_change);

}  // namespace tbench::cpu
