#include "base/sha256.hpp"

#include <fmt/ranges.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include <array>

#include "base/error.hpp"

namespace tbench {

std::string sha256(std::string_view bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  if (EVP_Digest(bytes.data(), bytes.size(), digest.data(), nullptr, EVP_sha256(), nullptr) != 1)
    throw Error("OpenSSL gives no SHA-256; check the file that OPENSSL_CONF names");
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

}  // namespace tbench
