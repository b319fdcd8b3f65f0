#pragma once

#include <optional>
#include <string_view>

namespace tbench {

/// "lower" for a unit of time or size, such as `ms/step` or `MB`; "higher" for a rate, such as `images/sec` or `fps`;
/// nothing for any other, such as `%`.
std::optional<std::string_view> better_for_unit(std::string_view unit);

/// The cause and the remedy, for a message.
constexpr std::string_view kUnknownDirection =
    "it is not known whether its metric is better higher or lower; give the metric a `unit` of time, size or rate, "
    "such as ms or "
    "images/sec, or `better: higher` or `better: lower`";

}  // namespace tbench
