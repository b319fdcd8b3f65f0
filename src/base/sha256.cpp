// FIPS 180-4. One hash function does not justify shipping a cryptography library.
#include "base/sha256.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <vector>

namespace tbench {
namespace {

constexpr size_t kBlockBytes = 64;
using State = std::array<uint32_t, 8>;

/// The standard's constants: the leading bits of the fractions of the first primes' roots.
template <size_t Count>
std::array<uint32_t, Count> root_fractions(int degree) {
  std::vector<int> primes;
  for (int number = 2; primes.size() < Count; ++number) {
    if (std::ranges::none_of(primes, [&](int prime) { return number % prime == 0; })) primes.push_back(number);
  }
  std::array<uint32_t, Count> fractions{};
  std::ranges::transform(primes, fractions.begin(), [&](int prime) {
    return static_cast<uint32_t>(std::fmod(std::pow(prime, 1.0 / degree), 1) * 0x1p32);
  });
  return fractions;
}

std::array<uint32_t, 64> message_schedule(std::string_view block) {
  std::array<uint32_t, 64> words{};
  for (size_t i = 0; i < kBlockBytes; ++i) words[i / 4] = words[i / 4] << 8 | static_cast<uint8_t>(block[i]);
  for (size_t i = 16; i < words.size(); ++i) {
    const uint32_t early = words[i - 15];
    const uint32_t late = words[i - 2];
    words[i] = words[i - 16] + (std::rotr(early, 7) ^ std::rotr(early, 18) ^ early >> 3) + words[i - 7] +
               (std::rotr(late, 17) ^ std::rotr(late, 19) ^ late >> 10);
  }
  return words;
}

void absorb(State& state, std::string_view block) {
  static const auto kRoundConstants = root_fractions<64>(3);
  const auto words = message_schedule(block);
  State mixed = state;
  for (size_t i = 0; i < words.size(); ++i) {
    const auto [a, b, c, d, e, f, g, h] = mixed;
    const uint32_t first = h + (std::rotr(e, 6) ^ std::rotr(e, 11) ^ std::rotr(e, 25)) + ((e & f) ^ (~e & g)) +
                           kRoundConstants[i] + words[i];
    const uint32_t second = (std::rotr(a, 2) ^ std::rotr(a, 13) ^ std::rotr(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
    mixed = {first + second, a, b, c, d + first, e, f, g};
  }
  for (size_t i = 0; i < state.size(); ++i) state[i] += mixed[i];
}

void absorb_whole_blocks(State& state, std::string_view bytes) {
  for (; bytes.size() >= kBlockBytes; bytes.remove_prefix(kBlockBytes)) absorb(state, bytes);
}

}  // namespace

std::string sha256(std::string_view bytes) {
  State state = root_fractions<8>(2);
  absorb_whole_blocks(state, bytes);

  std::string ending = std::string(bytes.substr(bytes.size() / kBlockBytes * kBlockBytes)) + '\x80';
  while (ending.size() % kBlockBytes != kBlockBytes - 8) ending += '\0';
  for (int shift = 56; shift >= 0; shift -= 8) ending += static_cast<char>(uint64_t{bytes.size()} * 8 >> shift);
  absorb_whole_blocks(state, ending);
  return fmt::format("{:08x}", fmt::join(state, ""));
}

}  // namespace tbench
