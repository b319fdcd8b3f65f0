#include "base/secrets.hpp"

#include <catch2/catch_test_macros.hpp>
#include <nlohmann/json.hpp>

TEST_CASE("values are masked, however the text is cut into pieces") {
  const tbench::Mask mask(
      tbench::Params::parse(R"({"SHORT": "abab", "LONG": "ababcd", "KEY": "first line\n=\nsecond line\n"})"));
  constexpr std::string_view kText = "aababcd abababab = second line\naba";
  for (size_t piece = 1; piece <= kText.size(); ++piece) {
    std::string pending, masked;
    for (size_t at = 0; at < kText.size(); at += piece) masked += mask.take_from(pending += kText.substr(at, piece));
    CHECK(pending == "aba");
    CHECK(masked == "a${LONG} ${SHORT}${SHORT} = ${KEY}\n");
  }
}

TEST_CASE("only the end of a name says that it is a secret's") {
  for (const char* name : {"TOKEN", "HF_TOKEN", "db_password", "AWS_SECRET_ACCESS_KEY", "GITHUB_PAT", "PIN"})
    CHECK(tbench::names_a_secret(name));
  for (const char* name : {"TOKENS", "TOKEN_COUNT", "MS_PER_TOKEN", "PASSWORD_FILE", "COMPAT", "SPIN"})
    CHECK_FALSE(tbench::names_a_secret(name));
}
