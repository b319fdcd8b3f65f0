#pragma once

#include <fmt/format.h>

#include <cstdio>
#include <utility>

namespace tbench {

/// A line for stderr. Unlike `fmt::print` it does not throw if nobody reads it, which would cost a run its reports.
template <class... Args>
void notice(fmt::format_string<Args...> format, Args&&... args) {
  std::fputs((fmt::format(format, std::forward<Args>(args)...) + '\n').c_str(), stderr);
}

}  // namespace tbench
