#include "results/total.hpp"

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>

#include "made_results.hpp"
#include "report/report.hpp"
#include "results/acceptance.hpp"
#include "results/result_json.hpp"
#include "results/value_for_money.hpp"

namespace tbench::test {
namespace {

using Catch::Approx;
using Catch::Matchers::ContainsSubstring;

Result with_key(Result result, const char* key, Json value) {
  result.params = result.params.with(key, std::move(value));
  return result;
}

Result counted_case(const std::string& name, double average, int count) {
  return with_key(made_case(name, average), "count", count);
}

Result as_variant(Result result, const std::string& control, const std::string& label, double speedup) {
  result.versus = Variant{"matmul/k=" + control, control, label};
  result.speedup = Speedup{speedup, speedup * 0.99, speedup * 1.01};
  return result;
}

Json written_total(const Results& results) { return Json::parse(results_text(results)).value("total", Json("absent")); }

/// The page as a browser without scripts has it.
std::string page_without_scripts(const Report& report) {
  const std::string page = html_report(report);
  const size_t body = page.find("<body>");
  return page.substr(body, page.find("<script", body) - body);
}

TEST_CASE("a run's total weights the cases that have a count") {
  Results run = made_run({counted_case("a", 100, 3), counted_case("b", 10, 50), made_case("other", 7000)});
  CHECK(written_total(run).get<double>() == Approx(800));
  CHECK_THAT(terminal_text(document_of({&run}), false), ContainsSubstring("b: 50 x 10.00 us, 6"));
  CHECK(written_total(made_run({made_case("a")})) == "absent");

  run.cases[2] = counted_case("model", 20, 2);
  run.cases[2].unit = "images/sec";
  run.cases[2].work.items = 4;
  CHECK(written_total(run).get<double>() == Approx(400'800));

  run.complete = false;
  CHECK(written_total(run).is_null());
  run.complete = true;
  run.cases[2] = with_key(unmeasured_case("lost", Status::error, "it crashed"), "count", 1);
  CHECK(written_total(run).is_null());
  CHECK_THAT(markdown_report({&run}), ContainsSubstring("there is no time for lost"));
}

TEST_CASE("each variant and each host has a total of its own") {
  Results run = made_run({as_variant(counted_case("a", 100, 2), "a", "impl=old", 1),
                          as_variant(counted_case("a2", 25, 2), "a", "impl=new", 4), counted_case("b", 100, 1)});
  CHECK(written_total(run)["impl=old"].get<double>() == Approx(300));
  CHECK(written_total(run)["impl=new"].get<double>() == Approx(150));
  CHECK(totals_of(run)[1].speedup->ratio == Approx(2));

  run.cases = {counted_case("a", 100, 2), counted_case("a", 300, 2)};
  run.cases[0].execution.host = "one";
  run.cases[1].execution.host = "two";
  CHECK(written_total(run)["two"].get<double>() == Approx(600));
}

TEST_CASE("a comparison opens with the total, where the geometric mean would mislead") {
  const Results base = made_run({counted_case("small", 10, 1), counted_case("large", 1000, 9)});
  const Results other = made_run({counted_case("small", 40, 1), counted_case("large", 500, 9)});
  const Comparison comparison = made_comparison(base, other, {});
  const Json total = Json::parse(json_report({.comparison = &comparison}))["total"][0];
  CHECK(comparison.runs[0].geomean < 1);
  CHECK(total["speedup"]["ratio"].get<double>() == Approx(9010.0 / 4540));
  CHECK((total["speedup"]["low"] < total["speedup"]["ratio"] && total["speedup"]["high"] > total["speedup"]["ratio"]));
  CHECK(total["cases"][0]["name"] == "large");
  CHECK(document_of({.comparison = &comparison}).verdict.text == "FASTER");
  CHECK_THAT(page_without_scripts({.comparison = &comparison}),
             ContainsSubstring("large: 9.000 ms -&gt; 4.500 ms, 99% of the change"));
}

TEST_CASE("prices give a recommendation only where one run is surely better value") {
  Results base = made_run({counted_case("a", 3600, 1000), counted_case("b", 3600, 1000)});
  Results other = made_run({counted_case("a", 1800, 1000), counted_case("b", 1800, 1000)});
  const auto advice = [&](double price) {
    Comparison comparison = made_comparison(base, other, {});
    comparison.prices = {1, price};
    return recommendation_of(comparison);
  };
  CHECK(advice(1.5).best == "new");
  CHECK(*advice(1.5).offers[0].cost == Approx(0.0015));
  CHECK_THAT(advice(1.5).text,
             ContainsSubstring("25% less money than old") && ContainsSubstring("2.00x the speed at 1.50x the price"));
  CHECK(advice(4).best == "old");
  CHECK_FALSE(advice(2.001).best);

  other.cases.pop_back();
  CHECK_FALSE(advice(0.1).best);
  CHECK_THAT(advice(0.1).text, ContainsSubstring("did not measure the same cases"));

  base.cases.push_back(made_case("uncounted", 100));
  other.cases = {base.cases.back()};
  CHECK_FALSE(advice(0.1).best);
}

Recommendation advice_for(const Results& base, std::span<const Results> others, std::vector<double> prices) {
  Comparison comparison{"base", &base, {}, {}, std::move(prices)};
  for (const Results& other : others) {
    comparison.runs.push_back(compare_runs(base, other, {}));
    comparison.runs.back().label = "run" + std::to_string(comparison.runs.size());
  }
  return recommendation_of(comparison);
}

TEST_CASE("no price is put on a part of the work, or on other work") {
  Results base = made_run({counted_case("a", 100, 1), counted_case("b", 100, 1)});
  std::vector<Results> others{made_run({counted_case("a", 50, 1), counted_case("b", 50, 1)}), base};
  CHECK(advice_for(base, others, {1, 3, 0.5}).best == "run2");

  others[1].cases[1] = counted_case("b", 100, 99);
  const Recommendation recounted = advice_for(base, others, {1, 3, 0.5});
  CHECK_FALSE(recounted.best);
  REQUIRE(recounted.offers.size() == 3);
  CHECK((recounted.offers.back().label == "run2" && !recounted.offers.back().comparable));

  others.pop_back();
  base.complete = others[0].complete = false;
  CHECK_THAT(advice_for(base, others, {1, 1}).text, ContainsSubstring("was stopped"));
  CHECK_FALSE(totals_of(compare_runs(base, others[0], {}))[0].time);
}

TEST_CASE("a machine's variants are no rivals of each other, and a size is no speed") {
  const auto raced = [](double average) {
    return made_run({as_variant(counted_case("a", average, 1), "a", "v=a", 1),
                     as_variant(counted_case("a2", average, 1), "a", "v=b", 1)});
  };
  const Recommendation variants = advice_for(raced(100), std::vector{raced(50)}, {1, 1});
  CHECK(variants.best == "run1 (v=a)");
  CHECK(variants.offers.size() == 4);

  Result size = made_case("memory", 10);
  size.unit = "MB";
  const Results base = made_run({made_case("a", 100), size});
  CHECK(advice_for(base, std::vector{made_run({made_case("a", 50), size})}, {1, 1.5}).best == "run1");
}

TEST_CASE("a rate is priced by the million") {
  Result decode = made_case("decode", 100);
  decode.unit = "tokens/sec";
  decode.better = Better::higher;
  const Results run = made_run({decode});
  Comparison comparison = made_comparison(run, run, {});
  comparison.prices = {0.36, 0.72};
  const Json json = Json::parse(json_report({.comparison = &comparison}));
  CHECK(json["runs"][0]["cases"][0]["cost_per_million"]["run"].get<double>() == Approx(2));
  CHECK(json["recommendation"]["best"] == "old");
  CHECK_THAT(page_without_scripts({.comparison = &comparison}),
             ContainsSubstring("BEST VALUE") && ContainsSubstring(">tokens<"));
}

TEST_CASE("each host is accepted, rejected or undecided") {
  Results run = made_run({});
  const std::tuple<const char*, Status, const char*> rows[] = {
      {"good", Status::pass, ""},
      {"busy", Status::noisy, "shared"},
      {"slow", Status::fail, "too <slow>"},
      {"lost", Status::error, "no reply"},
      {"small", Status::error, "`require` asks for cores: 64"}};
  for (const auto& [host, status, reason] : rows) {
    run.hosts = run.hosts.with(host, {{"cpu", "Some CPU"}, {"cores", 32}, {"memory", 64e9}});
    Result& result = run.cases.emplace_back(with_key(made_case("a"), "accept", true));
    result.execution.host = host;
    result.status = status;
    result.reason = reason;
  }
  std::string verdicts;
  for (const Json& host : Json(Json::parse(results_text(run))["acceptance"]))
    verdicts += host["host"].get<std::string>() + " " + host["verdict"].get<std::string>() + ", ";
  CHECK(verdicts == "slow rejected, small rejected, busy undecided, lost undecided, good accepted, ");
  CHECK_THAT(terminal_text(document_of({&run}), false),
             ContainsSubstring("why\nslow   rejected   Some CPU     32  64.0 GB  a: too <slow>\n"));
  CHECK_THAT(page_without_scripts({&run}), ContainsSubstring("a: too &lt;slow&gt;") && ContainsSubstring("100.0 us"));

  run.complete = false;
  CHECK(acceptance_of(run).front().decision == Decision::rejected);
  CHECK(acceptance_of(run).back().decision == Decision::undecided);
}

}  // namespace
}  // namespace tbench::test
