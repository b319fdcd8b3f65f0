#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>
#include <cmath>
#include <nlohmann/json.hpp>
#include <random>

#include "base/error.hpp"
#include "base/json.hpp"
#include "report/report.hpp"
#include "results/result_json.hpp"
#include "support/files.hpp"

#include "made_results.hpp"

namespace tbench::test {
namespace {

using Catch::Matchers::ContainsSubstring;

/// Fills every field that `fields` lists, so that one added later is tested too.
class RandomFill {
 public:
  explicit RandomFill(unsigned seed) : random_(seed) {}

  template <class T>
  void operator()(std::string_view key, T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      value = below(2) == 1;
    } else if constexpr (std::is_integral_v<T>) {
      value = static_cast<T>(random_() >> 1);
    } else if constexpr (std::is_floating_point_v<T>) {
      // A share is fit for any key, and these two may hold any number.
      value = std::ldexp(static_cast<double>(random_() >> 12) + 0x1p52, -53 - static_cast<int>(below(10)));
      if (key == "at" || key == "plain_average")
        value = std::ldexp(static_cast<double>(random_() >> 11) - 0x1p52, static_cast<int>(below(400)) - 200);
    } else if constexpr (std::is_same_v<T, std::string>) {
      value = text();
    } else if constexpr (std::is_enum_v<T>) {
      value = static_cast<T>(below(enum_names(value).size()));
    } else if constexpr (std::is_same_v<T, Params>) {
      value = Params().with(text(), text()).with("samples", Json{{"at", {1, 2}}});
    } else if constexpr (AnyOptional<T>) {
      if (below(3) > 0) (*this)(key, value.emplace());
    } else if constexpr (AnyVector<T>) {
      for (size_t count = below(3); count > 0; --count) {
        typename T::value_type item{};
        (*this)(key, item);
        value.push_back(item);
      }
    } else {
      T::fields(value, *this);
    }
  }

 private:
  size_t below(size_t bound) { return random_() % bound; }

  std::string text() {
    const std::string pieces[] = {
        "a", "\"", "\\", "\n", std::string(1, '\0'), "}", "畳", "😀", "\n      \"samples\": {\"at\":["};
    std::string text;
    for (size_t count = below(5); count > 0; --count) text += pieces[below(std::size(pieces))];
    return text;
  }

  std::mt19937_64 random_;
};

TEST_CASE("any results come back from their file bit for bit") {
  for (unsigned seed = 0; seed < 100; ++seed) {
    CAPTURE(seed);
    Results results;
    RandomFill{seed}("", results);
    for (Result& result : results.cases) {
      result.average = result.measurement.values.emplace_back(1.0 / 3);
      for (Measurement& retake : result.retakes) retake.values.push_back(1);
    }
    const std::string text = results_text(results);
    REQUIRE(Json(results_from_text(text, "made")) == Json(results));
    for (Result& result : results.cases) {
      REQUIRE(Json(result_from_text(result_text(result))) == Json(result));
      result.measurement.samples = {};
    }
    REQUIRE(Json(results_from_text(text, "made", WithSamples::no)) == Json(results));
    REQUIRE(Json(results_from_text(Json::parse(text).dump(1), "laid out anew", WithSamples::no)) == Json(results));
  }
}

TEST_CASE("a results file is strict JSON in the form of the interface") {
  Results results = made_run({made_case("a\xff")});
  results.cases[0].measurement.plain_average = std::nan("");
  results.cases[0].roofline = INFINITY;
  const Json json = Json::parse(results_text(results));
  CHECK(json["format"] == "tbench-results");
  CHECK(json["version"] == 1);
  CHECK(!json.contains("hosts"));
  const Json& one = json["cases"][0];
  CHECK(one["name"] == "a\xef\xbf\xbd");
  CHECK(one["values"] == Json{100, 100.2, 99.8});
  CHECK(one["check"]["status"] == "ok");
  CHECK(!one.contains("speedup"));
  for (const char* key : {"reason", "plain_average", "roofline", "peak_memory"}) CHECK(one.at(key).is_null());
  for (const auto& item : one.items()) {
    CHECK(results_schema()["properties"]["cases"]["items"]["properties"].contains(item.key()));
  }
}

TEST_CASE("a file that is no results file is refused with its cause") {
  const std::string good = results_text(made_run({made_case("a")}));
  const std::string start = R"({"format": "tbench-results", "version": )";
  const auto [text, message] = GENERATE_COPY(table<std::string, std::string>({
      {"", "is empty"},
      {good.substr(0, good.size() / 2), "is cut short"},
      {good.substr(0, good.find("samples") + 20), "is cut short"},
      {"name: suite\ncases: []\n", "f.json:1: this is not JSON"},
      {"[1, 2]", "not a results file"},
      {R"({"format": "tbench-comparison", "version": 1})", "is a comparison"},
      {start + "2}", "version 2, and this tbench reads up to version 1"},
      {start + R"("1"})", "no valid version"},
      {start + "1.5}", "1.5 should be a whole number"},
      {start + R"(1, "cases": [{"average": NaN}]})", "not valid JSON near"},
      {"a log line\n" + good, "f.json:1: these results are not valid JSON near \"a log line"},
      {start + "1}", R"(has no "cases")"},
      {start + R"(1, "cases": [{"id": "a"}]})", R"(cases[0] has no "status")"},
      {start + R"(1, "cases": [{"values": [1, "2"]}]})", R"(cases[0].values[1] should be a number, not "2")"},
      {start + R"(1, "cases": [{"status": "ok"}]})", "cases[0].status should be one of pass, skipped"},
      {start + R"(1, "cases": [{"iterations": 1.5}]})", "cases[0].iterations should be an integer, not 1.5"},
      {start + R"(1, "cases": [{"id": 7}]})", "cases[0].id should be"},
      {start + R"(1, "cases": [{"id": "a", "status": "error"}, 7]})", "should be an object, not 7"},
      {start + R"(1, "cases": {"a": {}}})", "cases should be"},
      {start + R"(1, "cases": [{"average": 1e999}]})", "too large"},
      {start + R"(1, "machine": {"a": )" + std::string(100'000, '[') + std::string(100'000, ']') + "}}", "nested"},
  }));
  for (const WithSamples samples : {WithSamples::yes, WithSamples::no}) {
    CHECK_THROWS_AS(results_from_text(text, "f.json", samples), UsageError);
    CHECK_THROWS_WITH(results_from_text(text, "f.json", samples),
                      ContainsSubstring("f.json") && ContainsSubstring(message));
  }
}

TEST_CASE("a number that is null, missing or absurd is refused by name") {
  const auto [pointer, value, message] = GENERATE(table<std::string, Json, std::string>({
      {"/evidence/0/unseen", nullptr, "cases[0].evidence[0].unseen should be a number, not null"},
      {"/evidence/0/lost", -3, "lost should be from 0"},
      {"/evidence/0/clock", 0, "clock should be from"},
      {"/evidence/0/memory_share", 2, "memory_share should be from 0 to 1, not 2"},
      {"/values/1", nullptr, "values[1] should be a number"},
      {"/values/1", 1e308, "values[1] should be from"},
      {"/values", Json::array(), R"(has the status pass, and no "values")"},
      {"/average", nullptr, R"(no "average")"},
      {"/average", -1, "average should be from"},
      {"/retakes", Json::array({Json::object()}), "a retake"},
      {"/speedup/low", nullptr, "speedup.low"},
  }));
  Result result = made_case("a");
  result.measurement.evidence.resize(3);
  Json json = Json::parse(results_text(made_run({result})));
  json["cases"][0][Json::json_pointer(pointer)] = value;
  CHECK_THROWS_AS(results_from_text(json.dump(), "f.json"), UsageError);
  CHECK_THROWS_WITH(results_from_text(json.dump(), "f.json"), ContainsSubstring(message));
}

TEST_CASE("a kept baseline needs its threshold, and a case that failed needs no figures") {
  const Results results = made_run({made_case("a"), made_case("b", {1, INFINITY})});
  REQUIRE(results.cases[1].status == Status::error);
  const Baseline baseline{results};
  Json json = Json::parse(results_text(results, &baseline));
  CHECK(run_from_text(json.dump(), "f.json").baseline);
  json["baseline"]["threshold"] = nullptr;
  CHECK_THROWS_WITH(run_from_text(json.dump(), "f.json"), ContainsSubstring("threshold should be a number"));
}

TEST_CASE("unknown keys, a byte order mark and another layout do no harm") {
  Json json = Json::parse(results_text(made_run({made_case("a")})));
  json["version"] = 1.0;
  json["later"] = {1, 2};
  json["cases"][0]["check"]["later"] = true;
  json["cases"][0]["bytes"] = 1e4;
  const ScratchFolder folder;
  const Results results = load_results(folder.write("r.json", "\xef\xbb\xbf" + json.dump(4)), WithSamples::no);
  CHECK(Json(results) == Json(made_run({made_case("a")})));
}

// The file is never written again: every later release must open what version 1 wrote.
TEST_CASE("a real file of version 1 opens, and gives every report") {
  const Results results = load_results(source_folder() / "tests/report/data/version-1.json");
  std::vector<Status> statuses;
  statuses.reserve(results.cases.size());
  for (const Result& result : results.cases) statuses.push_back(result.status);
  using enum Status;
  REQUIRE(statuses == std::vector{pass, pass, pass, fail, skipped, pass, error});
  CHECK(*results.cases[0].average == Catch::Approx(6.237).epsilon(1e-3));
  CHECK(results.cases[0].measurement.evidence.size() == 3);
  CHECK(results.cases[2].speedup->ratio == Catch::Approx(1.19).epsilon(0.01));

  const Comparison itself = made_comparison(results, results);
  CHECK(exit_code(itself, false) == 0);
  const Report report{&results, &itself};
  CHECK_THAT(terminal_text(document_of(report), false),
             ContainsSubstring("Versus fuse=false") && ContainsSubstring("Profile of matmul"));
  for (const auto format : {json_report, csv_report, junit_report, markdown_report, autotest_report, tf_report}) {
    CHECK_THAT(format(report), ContainsSubstring("sigmoid"));
  }
}

}  // namespace
}  // namespace tbench::test
