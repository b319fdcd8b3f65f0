#include "results/fingerprint.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <random>

#include "base/descriptor.hpp"
#include "base/files.hpp"
#include "base/sha256.hpp"

namespace tbench {
namespace {

constexpr size_t kKeyDigits = 64;

/// Where the cache folder cannot keep it, the key serves this run alone.
std::string users_key() {
  const std::filesystem::path file = cache_folder() / "fingerprint-key";
  std::string key = read_file_if_present(file).value_or("");
  if (key.size() == kKeyDigits) return key;

  std::random_device random;
  for (key.clear(); key.size() < kKeyDigits;) key += fmt::format("{:08x}", random());
  std::error_code error;
  std::filesystem::create_directories(cache_folder(), error);
  std::string temporary = file.string() + "-XXXXXX";
  const Descriptor only_for_the_user(mkostemp(temporary.data(), O_CLOEXEC));
  if (!only_for_the_user.is_open()) return key;
  if (!write_all(only_for_the_user.get(), key) || rename(temporary.c_str(), file.c_str()) != 0)
    unlink(temporary.c_str());
  return key;
}

}  // namespace

std::string fingerprint_of(std::string_view secret) {
  static const std::string key = users_key();
  const std::string hash = sha256(secret);
  return fmt::format("{:.8}-{:.16}-{:.2}", sha256(key), sha256(key + hash), hash);
}

bool fingerprints_differ(std::string_view one, std::string_view other) {
  const auto key_of = [](std::string_view fingerprint) { return fingerprint.substr(0, fingerprint.find('-')); };
  const auto byte_of = [](std::string_view fingerprint) { return fingerprint.substr(fingerprint.rfind('-') + 1); };
  return key_of(one) == key_of(other) ? one != other : byte_of(one) != byte_of(other);
}

}  // namespace tbench
