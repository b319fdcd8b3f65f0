#pragma once

// Results with scripted values, judged as real ones are.

#include <string>
#include <vector>

#include "results/comparison.hpp"
#include "results/result.hpp"
#include "results/verdict.hpp"

namespace tbench::test {

/// A matmul of 2 MFLOP, gated at 5%. Its id is `matmul/k=NAME`.
inline Result made_case(const std::string& name, std::vector<double> values = {100, 100.2, 99.8}) {
  Result result{.id = "matmul/k=" + name, .name = name, .reproduce = "{op: matmul}"};
  result.params = Params::parse(R"({"op": "matmul", "max_error": 0.05, "repeats": 3})");
  result.measurement = {.values = std::move(values), .method = "quiet", .iterations = 1000};
  result.work = {.flops = 2e6, .bytes = 1e4, .check = {"ok"}, .placement = {{"matmul", "cpu:0", "brg:avx512"}}};
  judge(result);
  return result;
}

inline Result made_case(const std::string& name, double average) {
  return made_case(name, {average, average * 1.002, average * 0.998});
}

inline Result unmeasured_case(const std::string& name, Status status, const std::string& reason) {
  Result result = made_case(name, std::vector<double>());
  result.status = status;
  result.reason = reason;
  result.work = {};
  return result;
}

inline Results made_run(std::vector<Result> cases) {
  return {.suite = "made",
          .started = "2026-01-31T09:30:00Z",
          .complete = true,
          .machine = Params::parse(R"({"cpu": "Some CPU", "isa": "avx512", "threads": 2})"),
          .cases = std::move(cases)};
}

inline Comparison made_comparison(const Results& base, const Results& other,
                                  const CompareOptions& options = {.gated = true}) {
  Comparison comparison{"old", &base, options, {compare_runs(base, other, options)}};
  comparison.runs[0].label = "new";
  return comparison;
}

}  // namespace tbench::test
