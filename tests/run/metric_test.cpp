#include "run/command/metric.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <nlohmann/json.hpp>

#include "run/process/output_text.hpp"

using namespace tbench;
using Catch::Matchers::ContainsSubstring;

namespace {

PrintedNumber value_in(std::string_view output, const Json& pick, int skip = 0, size_t piece = 1 << 16,
                       const std::string& regex = R"(^rate (\S+)$)") {
  MetricReader reader(Params(Json{{"regex", regex}, {"pick", pick}, {"skip", skip}}));
  for (size_t at = 0; at < output.size(); at += piece) reader.read(output.substr(at, piece));
  return reader.finish();
}

PrintedNumber number_in(std::string_view line, const std::string& regex, const Json& decimal = nullptr) {
  MetricReader reader(Params(Json{{"regex", regex}, {"pick", "last"}, {"skip", 0}, {"decimal", decimal}}));
  reader.read(line);
  return reader.finish();
}

constexpr const char* kBeforeUnit = R"(([\d.]+) tok/s)";
constexpr const char* kAfterLabel = R"(rate: ([\d.]+))";
constexpr const char* kWholeWord = R"((\S+) tok/s)";

}  // namespace

TEST_CASE("a number is read whole, whatever part of it the group takes") {
  const auto [printed, value] = GENERATE(table<std::string, double>({
      {"98,765.4", 98765.4},
      {"9,876,543", 9876543},
      {"9,87,654.3", 987654.3},
      {"98'765.4", 98765.4},
      {"98_765.4", 98765.4},
      {"98\u202F765.4", 98765.4},
      {"2.5e+03", 2500},
      {"2.5E-3", 0.0025},
      {"4e3", 4000},
      {"4.e3", 4000},
      {"37.25", 37.25},
      {"0.125", 0.125},
  }));
  const std::string regex =
      GENERATE(kBeforeUnit, kAfterLabel, kWholeWord, R"((\d+) tok/s)", R"(.*(\d+) tok)", R"(: (\d))");
  CAPTURE(printed, regex);
  CHECK(number_in("step 12 rate: " + printed + " tok/s", regex).value == value);
}

TEST_CASE("what only stands beside a number is no part of it") {
  const auto [line, regex, value] = GENERATE(table<std::string, std::string, double>({
      {"300 125.5 tok/s", kBeforeUnit, 125.5},
      {"7,125.5,9", R"(^\d+,([\d.]+))", 125.5},
      {"7,125,900", R"(^(\d+),)", 7},
      {"rate: 12.5,13.5", kAfterLabel, 12.5},
      {"rate: 12.5, loss: 3", kAfterLabel, 12.5},
      {"rate: 12.5.", kAfterLabel, 12.5},
      {"resnet50,125.5 tok/s", kBeforeUnit, 125.5},
      {"rank0:12.5 tok/s", kBeforeUnit, 12.5},
      {"warming...12.5 tok/s", kBeforeUnit, 12.5},
      {"run-12 tok/s", kBeforeUnit, 12},
      {"change -12 tok/s", kBeforeUnit, -12},
      {"change \u221212 tok/s", kBeforeUnit, -12},
      {"took .5 tok/s", R"((\d+) tok/s)", 0.5},
      {"rate: 12ms", kAfterLabel, 12},
      {"rate: 512M", R"(rate: (\d+)M)", 512},
      {"real 0m2.5s", R"(([\d.]+)s)", 2.5},
      {"12,5 tok/s", kWholeWord, 12.5},
      {"98.765,4 tok/s", kWholeWord, 98765.4},
  }));
  CAPTURE(line, regex);
  CHECK(number_in(line, regex).value == value);
}

TEST_CASE("a number that could be two is an error, until `decimal` settles it") {
  const std::string regex = GENERATE(kBeforeUnit, kAfterLabel, kWholeWord);
  CHECK_THROWS_WITH(number_in("rate: 4,096 tok/s", regex),
                    ContainsSubstring("4096 or 4.096") && ContainsSubstring("`decimal: point`"));
  CHECK(number_in("rate: 4,096 tok/s", regex, "point").text == "4096");
  CHECK(number_in("rate: 4,096 tok/s", regex, "comma").text == "4.096");
  CHECK(number_in("rate: 4.096 tok/s", regex, "comma").value == 4096);
  CHECK(number_in("rate: 1.204.096,5 tok/s", regex, "comma").value == 1204096.5);
  CHECK_THROWS_WITH(number_in("12,5 tok/s", kBeforeUnit), ContainsSubstring("two numbers or 12.5"));
}

TEST_CASE("a part of a quantity is no value") {
  CHECK_THROWS_WITH(number_in("rate: 12.5k", kAfterLabel), ContainsSubstring("only '12.5' of '12.5k'"));
  CHECK_THROWS_WITH(number_in("12.5M tok/s", R"(([\d.]+)[kM]? tok/s)"), ContainsSubstring("'12.5M'"));
  CHECK_THROWS_WITH(number_in("real 1m23.5s", R"(([\d.]+)s)"), ContainsSubstring("'1m23.5'"));
  CHECK_THROWS_WITH(number_in("1:23.5elapsed", R"(([\d.]+)elapsed)"), ContainsSubstring("'1:23.5'"));
  CHECK_THROWS_WITH(number_in("rate: 1:23", kAfterLabel), ContainsSubstring("'1:23'"));
}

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
  const PrintedNumber found = value_in(kLog, pick, skip, piece);
  CHECK(found.value == value);
  CHECK(found.text == text);
}

TEST_CASE("a missing or unusable value is an error that says which") {
  CHECK_THROWS_WITH(value_in("nothing\n", "last"), ContainsSubstring("no line of the output matches"));
  CHECK_THROWS_WITH(value_in("rate 1\nrate 2\n", 2, 1), ContainsSubstring("need 3 lines"));
  for (const std::string text : {"nan", "inf", "1e999", "6,77,6.8", "1.2.3", "12ms"}) {
    CHECK_THROWS_WITH(value_in("rate 5\nrate " + text, "last"), ContainsSubstring("'" + text + "'"));
    CHECK_THROWS_WITH(value_in("rate " + text + "\nrate 5", "max"), ContainsSubstring("not a finite number"));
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
