#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>
#include <nlohmann/json.hpp>

#include "report/page/data.hpp"
#include "report/printable.hpp"
#include "report/report.hpp"
#include "results/units.hpp"

#include "made_results.hpp"

namespace tbench::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::EndsWith;

std::string table_of(const Report& report) { return terminal_text(document_of(report), false); }

size_t occurrences(std::string_view text, std::string_view part) {
  size_t count = 0;
  for (size_t at = text.find(part); at != text.npos; at = text.find(part, at + 1)) ++count;
  return count;
}

Result variant(const std::string& group, const std::string& impl, double average, std::optional<Speedup> speedup = {}) {
  Result result = made_case(group + "_" + impl, average);
  result.versus = {"matmul/k=" + group + "_libm", group, "impl=" + impl};
  result.speedup = speedup;
  return result;
}

TEST_CASE("figures take the unit that suits them") {
  CHECK(value_text(0.0123, "us") == "12.30 ns");
  CHECK(value_text(190.47, "us") == "190.5 us");
  CHECK(value_text(999.96, "us") == "1.000 ms");
  CHECK(value_text(99.996, "us") == "100.0 us");
  CHECK(value_text(9e8, "us") == "900.0 s");
  CHECK(value_text(123456.7, "images/sec") == "123457 images/sec");
  CHECK(scaled_text(176.2e9, "FLOP/s") == "176 GFLOP/s");
  CHECK(scaled_text(999.7e6, "B") == "1.00 GB");
  CHECK(scaled_text(64, "") == "64");
  CHECK(speedup_text({1.8, 1.75, 1.86}) == "1.80x (1.75 to 1.86)");
  CHECK(speedup_text({1.001, 0.999, 1.003}) == "1.001x (0.999 to 1.003)");
  CHECK(threshold_text(0.07) == "7%");
}

TEST_CASE("the table lines up, says each thing once, and sums up") {
  Results results = made_run({made_case("畳み込み"), made_case("cafe\u0301", {1000, 1100, 1200}),
                              unmeasured_case("gpu", Status::error, "crashed:\nlast line")});
  results.cases[0].roofline = 0.91;
  results.cases[0].warnings = results.cases[1].warnings = {"a reference kernel"};
  results.cases[1].work.flops = 0;
  results.cases[1].reason = "too uneven";
  results.cases[2].reproduce = "{name: it's}";
  CHECK(table_of({&results}) ==
        "made  Some CPU, avx512, 2026-01-31T09:30:00Z\n"
        "\n"
        "case      status   average  max error          rate  roofline  check  kernel\n"
        "畳み込み  pass    100.0 us      0.40%  20.0 GFLOP/s       91%  ok     brg:avx512\n"
        "cafe\u0301      fail    1.100 ms     18.18%  9.09 MB/s               ok     brg:avx512\n"
        "gpu       error\n"
        "\n"
        "  average    mean of the repeats: the time of one iteration, or the rate in the unit shown\n"
        "  max error  timing spread of the repeats, (max - min) / average; not a numerical error\n"
        "  roofline   speed as a share of this machine's measured peak\n"
        "  check      whether the output matches a float64 reference\n"
        "\n"
        "To repeat the cases that did not pass\n"
        "  tbench run --case '{op: matmul}'\n"
        "  tbench run --case '{name: it'\\''s}'\n"
        "\n"
        "warning: 畳み込み, cafe\u0301: a reference kernel\n"
        "fail: cafe\u0301: too uneven\n"
        "error: gpu: crashed:\n"
        "  last line\n"
        "\n"
        "FAIL: 3 cases, 1 passed, 1 failed, 1 in error\n");
  CHECK_THAT(terminal_text(document_of({&results}), true), ContainsSubstring("\x1b[32mpass\x1b[0m"));
}

TEST_CASE("each report for people explains a column once") {
  Results results = made_run({made_case("a"), made_case("b")});
  for (Result& result : results.cases) result.work.profile = {{"conv", "eng7", 75, 1}};
  for (const std::string& text : {table_of({&results}), markdown_report({&results})}) {
    CHECK(occurrences(text, "not a numerical error") == 1);
    CHECK(occurrences(text, "sum of the shares") == 1);
  }
  const Document document = document_of({&results});
  CHECK_THAT(page_data({&results}, document), ContainsSubstring("not a numerical error"));
}

TEST_CASE("no line that repeats a case stands between the verdicts and the reader") {
  const Results base = made_run({made_case("a")});
  const Results results = made_run({unmeasured_case("a", Status::wrong, "far off")});
  const Comparison comparison = made_comparison(base, results);
  const Report report{&results, &comparison};
  // A log is read from its end, and a page from its top.
  const std::string log = table_of(report);
  CHECK_THAT(log.substr(log.rfind("tbench run --case")),
             ContainsSubstring("broken") && ContainsSubstring("wrong: a: far off\n\nFAIL"));
  CHECK_THAT(markdown_report(report), EndsWith("tbench run --case '{op: matmul}'\n"));
}

TEST_CASE("warnings that differ only in a percentage are said once") {
  Results results = made_run({made_case("a"), made_case("b"), made_case("c")});
  results.cases[0].warnings = {"lost 60% of the time", "% alone"};
  results.cases[1].warnings = {"lost 9.5% of the time"};
  results.cases[2].warnings = {"kept 3% of it"};
  CHECK_THAT(table_of({&results}), ContainsSubstring("warning: a, b: lost 9.5% to 60% of the time\n"
                                                     "warning: a: % alone\n"
                                                     "warning: c: kept 3% of it\n"));
}

TEST_CASE("a long name gets a line of its own, and does not widen the table") {
  const std::string name(100, 'n');
  const Results results = made_run({made_case("short"), made_case(name)});
  CHECK_THAT(table_of({&results}),
             ContainsSubstring("\nshort  pass") && ContainsSubstring("\n" + name + "\n       pass"));
}

TEST_CASE("the last line agrees with the exit code") {
  Results results = made_run({made_case("a")});
  const auto [status, complete, allow_noisy, line] = GENERATE(table<Status, bool, bool, std::string>({
      {Status::pass, true, false, "PASS: 1 case, 1 passed\n"},
      {Status::pass, false, false, "INCOMPLETE: 1 case, 1 passed, and the run stopped before its end\n"},
      {Status::noisy, true, false, "NOISY: 1 case, 1 noisy\n"},
      {Status::noisy, true, true, "PASS: 1 case, 1 noisy (allowed)\n"},
      {Status::wrong, true, true, "FAIL: 1 case, 1 wrong\n"},
      {Status::skipped, true, false, "ERROR: 1 case, 1 skipped, nothing was measured\n"},
  }));
  results.cases[0].status = status;
  results.complete = complete;
  CHECK_THAT(table_of({.results = &results, .allow_noisy = allow_noisy}), EndsWith(line));
}

TEST_CASE("versus has a row for each op and a column for each variant") {
  const Results results = made_run({variant("exp", "simd", 25, Speedup{4, 3.9, 4.1}), variant("exp", "libm", 100),
                                    variant("neg", "libm", 10), variant("neg", "simd", 10, Speedup{1, 0.98, 1.02})});
  CHECK_THAT(table_of({&results}), ContainsSubstring("Versus impl=libm\n"
                                                     "case            impl=libm  impl=simd              speed-up\n"
                                                     "exp              100.0 us   25.00 us  4.00x (3.90 to 4.10)\n"
                                                     "neg              10.00 us   10.00 us  1.00x (0.98 to 1.02)\n"
                                                     "geometric mean                        2.00x\n"));
  const Results unraced = made_run({variant("exp", "simd", 25), variant("exp", "libm", 100)});
  CHECK_THAT(table_of({&unraced}), !ContainsSubstring("Versus"));
}

TEST_CASE("hosts, ranks, the placement and the profile are listed") {
  Results results = made_run({made_case("net")});
  Result& net = results.cases[0];
  net.execution = {.host = "node1", .ranks = {{"node1", "cuda:0", {90, 110}}, {"node1", "cuda:1", {50}}}};
  net.work.placement = {
      {"in", "cuda:0", "reorder", 0, true}, {"conv", "cuda:0", "eng7", 1}, {"relu", "cuda:0", "eng7", 1}};
  net.work.profile = {{"in", "reorder", 25, 0.25}, {"conv+relu", "eng7", 75, 0.75, 1.5e6}};
  const std::string text = table_of({.results = &results, .list_placement = true});
  CHECK_THAT(text,
             ContainsSubstring("net   node1  pass    100.0 us      0.40%  40.0 GFLOP/s  ok     cuda:0  eng7 +1 more\n"
                               "  rank 0 on node1, cuda:0: 100.0 us\n"
                               "  rank 1 on node1, cuda:1: 50.00 us\n"));
  CHECK_THAT(text, ContainsSubstring("in    cuda:0  reorder  inserted\n"
                                     "conv  cuda:0  eng7\n"
                                     "relu  cuda:0  eng7     fused with conv\n"));
  CHECK_THAT(text, ContainsSubstring("conv+relu  75.00 us  75.0%     75%  20.0 GFLOP/s  eng7\n"
                                     "in         25.00 us  25.0%    100%                reorder\n"
                                     "total      100.0 us\n"));
  CHECK_THAT(table_of({&results}), !ContainsSubstring("Placement"));
}

TEST_CASE("many runs have a column each") {
  const Results base = made_run({made_case("a"), made_case("b")});
  const Results first = made_run({made_case("a", 50), made_case("b")});
  const Results second = made_run({made_case("a", 200), made_case("c")});
  Comparison comparison = made_comparison(base, first, {});
  comparison.runs.push_back(compare_runs(base, second, {}));
  comparison.runs[1].label = "arm";
  CHECK_THAT(table_of({.comparison = &comparison}),
             ContainsSubstring("case                 old                          new                            arm\n"
                               "b               100.0 us  1.00x (0.99 to 1.01) same    missing\n"
                               "a               100.0 us  2.00x (1.97 to 2.03) faster    0.50x (0.49 to 0.51) slower\n"
                               "c                                                          new\n"
                               "geometric mean            1.41x                          0.50x\n"));
}

TEST_CASE("autotest lines are those that dashboards parse") {
  Results results = made_run({made_case("resnet", {6776.8, 6790.1, 6701.0})});
  results.label = "dgx";
  results.cases[0].unit = "images/sec";
  results.cases[0].execution.matched = {"6776.8", "6790.1", "6701.0"};
  CHECK(autotest_report({&results}) ==
        "\nTest 1 of 3:\nresnet_dgx[0] 6776.8 images/sec\n"
        "\nTest 2 of 3:\nresnet_dgx[1] 6790.1 images/sec\n"
        "\nTest 3 of 3:\nresnet_dgx[2] 6701.0 images/sec\n"
        "\nresnet_dgx_minimum 6701.00 images/sec\nresnet_dgx_maximum 6790.10 images/sec\n"
        "resnet_dgx_average 6755.97 images/sec\nresnet_dgx_maximum_error 1.32%\n"
        "\nPASS: test passes specified performance thresholds\n");
  results = made_run({made_case("cnn-res net.é", std::vector{0.00125})});
  CHECK_THAT(autotest_report({&results}),
             ContainsSubstring("\ncnn_res_net__[0] 0.00125000 us\n") && !ContainsSubstring("maximum_error"));
}

TEST_CASE("each status has its autotest ending") {
  const auto [status, gate, ending] = GENERATE(table<Status, std::optional<Gate>, std::string>({
      {Status::fail, Gate::max_error, "FAIL: maximum error is greater than 2.5%"},
      {Status::noisy, Gate::max_error, "FAIL: maximum error is greater than 2.5%"},
      {Status::fail, Gate::limit, "FAIL: the reason"},
      {Status::noisy, Gate::regression, "FAIL: the reason"},
      {Status::fail, Gate::outlier, "FAIL: the reason"},
      {Status::wrong, {}, "FAIL: the reason"},
      {Status::error, {}, "NOT-RUN or FAIL to PARSE DATA"},
      {Status::skipped, {}, "NOT-RUN or FAIL to PARSE DATA"},
  }));
  Results results = made_run({made_case("a")});
  results.cases[0].status = status;
  results.cases[0].gate = gate;
  results.cases[0].threshold = 0.025;
  results.cases[0].reason = "the reason";
  CHECK_THAT(autotest_report({&results}), EndsWith("\n\n" + ending + "\n"));
}

TEST_CASE("tf entries give the seconds of one iteration") {
  Results results = made_run({made_case("a\"b", 49000), made_case("model", 50), made_case("own", 7),
                              unmeasured_case("gone", Status::error, "")});
  results.cases[1].unit = "images/sec";
  results.cases[1].work.items = 8;
  results.cases[2].unit = "tokens/s";
  CHECK(tf_report({&results}) ==
        "entry {\n  name: \"a\\\"b\"\n  iters: 1000\n  wall_time: 0.049\n}\n"
        "entry {\n  name: \"model\"\n  iters: 1000\n  wall_time: 0.16\n}\n"
        "entry {\n  name: \"own\"\n  iters: 1000\n  metrics {\n    name: \"tokens/s\"\n    value: 7\n  }\n}\n");
}

TEST_CASE("JUnit fails what the exit code fails") {
  const Results base = made_run({made_case("ok"), made_case("gone"), made_case("skip")});
  const Results results =
      made_run({made_case("ok"), unmeasured_case("skip", Status::skipped, "no GPU"),
                unmeasured_case("bad", Status::wrong, "off"), unmeasured_case("crash", Status::error, "SIGSEGV"),
                unmeasured_case("loud", Status::noisy, "busy")});
  const Comparison comparison = made_comparison(base, results);
  CHECK_THAT(junit_report({&results}), ContainsSubstring(R"(tests="5" failures="2" errors="1" skipped="1")") &&
                                           ContainsSubstring(R"(<error type="error" message="SIGSEGV">)"));
  CHECK_THAT(junit_report({.results = &results, .allow_noisy = true}),
             ContainsSubstring(R"(failures="1" errors="1" skipped="2")"));
  CHECK_THAT(junit_report({&results, &comparison}),
             ContainsSubstring(R"(tests="6" failures="4" errors="1" skipped="0")"));
  CHECK_THAT(junit_report({.comparison = &comparison}),
             ContainsSubstring(R"(tests="6" failures="2")") && ContainsSubstring(R"(type="missing")"));
}

TEST_CASE("JUnit counts skips only where Jenkins's schema has them") {
  const Results results = made_run({unmeasured_case("skip", Status::skipped, "no GPU")});
  CHECK_THAT(junit_report({&results}),
             ContainsSubstring(R"(<testsuites name="tbench" tests="1" failures="0" errors="0">)") &&
                 ContainsSubstring(R"(<testsuite name="made" tests="1" failures="0" errors="0" skipped="1">)"));
}

TEST_CASE("cases that share a name are told apart by their ids") {
  Results results = made_run({made_case("8"), made_case("16"), made_case("a-b"), made_case("a.b"), made_case("own")});
  results.cases[0].name = results.cases[1].name = "matmul";
  const Comparison comparison = made_comparison(results, results);
  for (const std::string& text :
       {junit_report({&results}), junit_report({.comparison = &comparison}), tf_report({&results})}) {
    for (const char* name : {R"("matmul/k=8")", R"("matmul/k=16")", R"("a-b")", R"("a.b")", R"("own")"})
      CHECK(occurrences(text, name) == 1);
  }
  for (const char* name : {"matmul_k_8", "matmul_k_16", "a_b_matmul_k_a_b", "a_b_matmul_k_a_b_2", "own"})
    CHECK(occurrences(autotest_report({&results}), std::string("\n") + name + "_average") == 1);
}

TEST_CASE("no two rows or notes of a table share a name") {
  Results results = made_run({made_case("8"), made_case("16"), made_case("own")});
  results.cases[0].name = results.cases[1].name = "matmul";
  results.cases[1].warnings = {"slow"};
  const Comparison comparison = made_comparison(results, results);
  for (const Report& report :
       {Report{&results}, Report{.results = &results, .is_plan = true}, Report{nullptr, &comparison}}) {
    for (const std::string name : {"matmul/k=8", "matmul/k=16", "own"}) {
      CHECK_THAT(table_of(report), ContainsSubstring("\n" + name + " "));
      CHECK_THAT(markdown_report(report), ContainsSubstring("| " + name));
      CHECK(html_report(report).find(R"("name":")" + name + '"') != std::string::npos);
    }
  }
  CHECK_THAT(table_of({.results = &results, .list_placement = true}),
             ContainsSubstring("warning: matmul/k=16: slow") && ContainsSubstring("Placement of matmul/k=8"));
}

TEST_CASE("races that share a name are told apart by what their members' ids share") {
  Results results = made_run({});
  for (const std::string size : {"8", "16"}) {
    for (const std::string impl : {"libm", "simd"}) {
      Result& result = results.cases.emplace_back(variant("relu", impl, 100, Speedup{2, 1.9, 2.1}));
      result.id = "relu/impl=" + impl + "/shape=" + size;
      result.versus->control = "relu/impl=libm/shape=" + size;
    }
  }
  CHECK_THAT(table_of({&results}), ContainsSubstring("\nrelu/shape=8 ") && ContainsSubstring("\nrelu/shape=16 "));
}

TEST_CASE("no slice of a trace overlaps the next once its start and length are whole nanoseconds") {
  Results results = made_run({made_case("a")});
  for (int node = 0; node < 2000; ++node) results.cases[0].work.profile.push_back({"n", "k", node * 0.3777});
  const Json events = Json::parse(trace_report({&results}))["traceEvents"];
  REQUIRE(events.size() == 2001);
  const auto cut = [](double microseconds) { return static_cast<int64_t>(microseconds * 1000); };
  const auto rounded = [](double microseconds) { return std::llround(microseconds * 1000); };
  for (size_t index = 2; index < events.size(); ++index) {
    const Json& slice = events[index - 1];
    REQUIRE(cut(slice["dur"]) > 0);
    REQUIRE(rounded(slice["ts"]) + rounded(slice["dur"]) <= cut(events[index]["ts"]));
    REQUIRE(std::abs(slice["dur"].get<double>() - (index - 2) * 0.3777) < 0.0011);
  }
}

TEST_CASE("CSV has full precision, and a field for each title") {
  const Results base = made_run({made_case("a"), made_case("gone")});
  Results results = made_run({made_case("a", {0.1, 0.1 + 0.2})});
  results.cases[0].reason.reset();
  const Comparison comparison = made_comparison(base, results);
  for (const Report& report : {Report{&results}, Report{.comparison = &comparison}}) {
    const std::vector<std::string> lines = printable_lines(csv_report(report));
    REQUIRE(lines.size() == (report.comparison ? 3 : 2));
    CHECK(occurrences(lines[1], ",") == occurrences(lines[0], ","));
    CHECK_THAT(lines.back(), ContainsSubstring(",0.1 0.30000000000000004,"));
  }
}

TEST_CASE("Markdown keeps the failures of a suite that is too long for a comment") {
  Results results = made_run(std::vector(1000, made_case("fine")));
  results.cases.push_back(unmeasured_case("last", Status::wrong, "off"));
  const std::string text = markdown_report({&results});
  CHECK(text.starts_with("## FAIL: made\n"));
  CHECK_THAT(text, ContainsSubstring("| last | **wrong** |") && ContainsSubstring("801 more rows"));
  CHECK(text.size() < 65536);
}

TEST_CASE("users' names stay text in every report") {
  const std::string name = "=1+1 </script><script>a,\"b\" a|b *c* [d](e) @f {{data}} \x1b[2J\n\xff\u202e";
  Result result = unmeasured_case(name, Status::fail, name);
  result.unit = name;
  result.average = 1;
  result.warnings = {name};
  result.execution.host = name;
  result.work.placement = {{name, name, name}, {name, name, name}};
  result.work.profile = {{name, name, 1, 1}};
  Results results = made_run({result});
  results.suite = results.label = name;
  results.machine = results.machine.with("cpu", name);
  const Results base = made_run({result});
  const Comparison comparison = made_comparison(base, results);
  const Report report{.results = &results, .comparison = &comparison, .list_placement = true};

  for (const std::string& text :
       {table_of(report), csv_report(report), junit_report(report), markdown_report(report), autotest_report(report)}) {
    CHECK(text.find_first_of("\x1b\xff") == text.npos);
    CHECK_THAT(text, !ContainsSubstring("\u202e"));
  }
  CHECK_THAT(table_of(report), ContainsSubstring(R"({{data}} \x1b[2J\n\xff\u202e)"));
  CHECK_THAT(csv_report(report), ContainsSubstring("\n\"'=1+1 </script><script>a,\"\"b\"\" a|b"));
  CHECK_THAT(junit_report(report), ContainsSubstring("&lt;script&gt;a,&quot;b&quot;") && !ContainsSubstring("<script"));
  CHECK_THAT(markdown_report(report), ContainsSubstring(R"(&lt;script&gt;a,"b" a\|b \*c\* \[d\](e) @&#8288;f)") &&
                                          !ContainsSubstring("<script"));
  try {
    require_chart_library();
  } catch (const std::exception&) {
    return;
  }
  CHECK(occurrences(html_report(report), "<script") == 4);
  CHECK(occurrences(html_report(report), "</script") == 4);
}

}  // namespace
}  // namespace tbench::test
