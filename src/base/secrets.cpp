#include "base/secrets.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <ranges>

#include "base/text.hpp"

namespace tbench {
namespace {

/// A shorter value of a variable that no suite names is more likely a switch, as in `USE_TOKEN=true`.
constexpr size_t kShortestInheritedSecret = 8;

}  // namespace

bool names_a_secret(std::string_view name) {
  // Only the name's end counts: MAX_TOKENS, TOKEN_COUNT and PASSWORD_FILE are no secrets.
  constexpr std::string_view kEndings[] = {"token",       "secret",  "password", "passwd",     "passphrase",
                                           "jwt",         "api_key", "apikey",   "access_key", "secret_key",
                                           "private_key", "_pat",    "_pin"};
  const std::string lower = "_" + lower_case(name);
  if (lower.ends_with("_per_token")) return false;
  return std::ranges::any_of(kEndings, [&](std::string_view ending) { return lower.ends_with(ending); });
}

bool is_worth_masking(std::string_view value) { return value.size() >= (std::ranges::all_of(value, is_digit) ? 6 : 4); }

Mask::Mask(const Params& variables) {
  for (const std::string& name : variables.keys()) add(name, variables.text(name));
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::string_view name = text.substr(0, text.find('='));
    if (names_a_secret(name) && text.size() > name.size() + kShortestInheritedSecret) {
      add(name, text.substr(name.size() + 1));
    }
  }
  std::ranges::stable_sort(replacements_, std::greater{}, [](const auto& each) { return each.first.size(); });
}

/// Line by line, since a program may indent a key of several lines, or trim it.
void Mask::add(std::string_view name, std::string_view value) {
  for (const auto piece : std::views::split(value, '\n')) {
    const std::string_view line = trimmed({piece.begin(), piece.end()});
    if (is_worth_masking(line) || (!line.empty() && line == trimmed(value))) {
      replacements_.emplace_back(line, fmt::format("${{{}}}", name));
    }
  }
}

/// Masks and removes the first `length` bytes, and the rest of a value that starts in them.
std::string Mask::masked_start(std::string_view& text, size_t length) const {
  std::vector<size_t> next;
  next.reserve(replacements_.size());
  for (const auto& [value, name] : replacements_) next.push_back(text.find(value));
  std::string masked;
  size_t done = 0;
  for (auto first = std::ranges::min_element(next); first != next.end() && *first < length;
       first = std::ranges::min_element(next)) {
    const auto& [value, name] = replacements_[first - next.begin()];
    masked.append(text.substr(done, *first - done)).append(name);
    done = *first + value.size();
    for (size_t i = 0; i < next.size(); ++i) {
      if (next[i] < done) next[i] = text.find(replacements_[i].first, done);
    }
  }
  length = std::max(length, done);
  masked.append(text.substr(done, length - done));
  text.remove_prefix(length);
  return masked;
}

std::string Mask::operator()(std::string_view text) const { return masked_start(text, text.size()); }

std::string Mask::take_from(std::string& pending) const {
  std::string_view text = pending;
  const auto starts_a_value = [&](size_t at) {
    return std::ranges::any_of(replacements_,
                               [&](const auto& each) { return each.first.starts_with(text.substr(at)); });
  };
  size_t settled = text.size() - std::min(text.size(), replacements_.empty() ? 0 : replacements_[0].first.size());
  while (settled < text.size() && !starts_a_value(settled)) ++settled;
  std::string masked = masked_start(text, settled);
  pending.erase(0, pending.size() - text.size());
  return masked;
}

}  // namespace tbench
