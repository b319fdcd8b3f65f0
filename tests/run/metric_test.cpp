#include "run/command/metric.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <nlohmann/json.hpp>

#include "run/process/output_text.hpp"

using namespace tbench;
using Catch::Matchers::ContainsSubstring;

namespace {

MetricValue value_in(std::string_view output, const Json& pick, int skip = 0, size_t piece = 1 << 16,
                     const std::string& regex = R"(^rate (\S+)$)") {
  MetricReader reader(Params(Json{{"regex", regex}, {"pick", pick}, {"skip", skip}}));
  for (size_t at = 0; at < output.size(); at += piece) reader.read(output.substr(at, piece));
  return reader.finish();
}

}  // namespace

TEST_CASE("each pick gives its value, however the output is cut into pieces") {
  constexpr std::string_view kLog =
      "\x1b]0;title\astart\nrate 1.50\r\n\x1b[1;32mrate \x1b[0m40\x1b(B\x1b[K\nno rate 9\nrate 2e1\rrate +10.5";
  const auto [pick, skip, value, text] = GENERATE(table<Json, int, double, std::string>({
      {"last", 0, 10.5, "+10.5"},
      {"first", 0, 1.5, "1.50"},
      {"first", 1, 40, "40"},
      {3, 0, 20, "2e1"},
      {3, 1, 10.5, "+10.5"},
      {"min", 0, 1.5, "1.50"},
      {"max", 2, 20, "2e1"},
      {"mean", 1, 23.5, "23.5"},
      {"median", 0, 15.25, "15.25"},
  }));
  const size_t piece = GENERATE(1, 7, 1000);
  CAPTURE(pick.dump(), skip, piece);
  const MetricValue found = value_in(kLog, pick, skip, piece);
  CHECK(found.value == value);
  CHECK(found.text == text);
}

TEST_CASE("a missing or unusable value is an error that says which") {
  CHECK_THROWS_WITH(value_in("nothing\n", "last"), ContainsSubstring("no line of the output matches"));
  CHECK_THROWS_WITH(value_in("rate 1\nrate 2\n", 2, 1), ContainsSubstring("need 3 lines"));
  for (const std::string text : {"nan", "inf", "1e999", "6,776.8", "1.2.3", "12ms"}) {
    CHECK_THROWS_WITH(value_in("rate 5\nrate " + text, "last"), ContainsSubstring("'" + text + "'"));
    CHECK_THROWS_WITH(value_in("rate " + text + "\nrate 5", "max"), ContainsSubstring("no finite number"));
    CHECK(value_in("rate " + text + "\nrate 5", "mean", 1).value == 5);
  }
}

TEST_CASE("a regex sees one line at a time") {
  CHECK(value_in("x\nrate 3\ny\n", "last", 0, 100, R"(\Arate (\d+)\z)").value == 3);
  CHECK_THROWS(value_in("rate\n3\n", "last", 0, 100, R"(rate\s(\d+))"));
}

TEST_CASE("a value is found after binary data, and at the end of a huge line") {
  CHECK(value_in(std::string("\xff\xfe\0\x80\nrate 4\n", 12), "last").value == 4);
  CHECK(value_in(std::string(10'000'000, '.') + " rate=6776.8\n", "last", 0, 1 << 16, "rate=(.*)").value == 6776.8);
}

TEST_CASE("the last lines are few, short and free of colour") {
  std::string output;
  for (int line = 0; line < 30; ++line) output += "\x1b[31mline " + std::to_string(line) + "\x1b[0m\n\n";
  const std::string shown = last_lines_of(output + std::string(5000, 'x'));
  CHECK(shown.starts_with("\n  line 21\n  line 22"));
  CHECK(shown.ends_with("line 29\n  " + std::string(200, 'x') + "..."));
}
