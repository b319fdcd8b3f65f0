#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/ranks.hpp"

namespace tbench {

/// Every rank's value, in rank order. It is sent as its bytes.
template <class T>
std::vector<T> gather_values(Ranks& ranks, const T& mine) {
  std::vector<T> all(ranks.size());
  ranks.gather(std::as_bytes(std::span(&mine, 1)), std::as_writable_bytes(std::span(all)));
  return all;
}

/// Every rank's text, in rank order.
std::vector<std::string> gather_texts(Ranks& ranks, std::string mine);

}  // namespace tbench
