#pragma once

#include <string>
#include <string_view>

namespace tbench {

/// Shows that a secret has changed, and is of no use for guessing it. It reads `KEY-HASH-BYTE`: which key it was made
/// with; the secret's hash under that key, which stays in the cache folder; and one byte of its hash under no key.
std::string fingerprint_of(std::string_view secret);

/// Never true of equal secrets. Under two keys only the bytes compare, so one change in 256 is missed.
bool fingerprints_differ(std::string_view one, std::string_view other);

}  // namespace tbench
