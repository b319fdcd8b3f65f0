// The allowance on real data: wide enough for each of tbench's kernels, and no wider than the check takes it to be.
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "backends/fusion.hpp"
#include "check/interpreter.hpp"
#include "cpu/loaded.hpp"
#include "cpu/random_cases.hpp"
#include "cpu/spoilt.hpp"
#include "support/real_data.hpp"

using namespace tbench;

namespace {

/// A random case on random data, all of which follows from its number.
class DrawnCase {
 public:
  explicit DrawnCase(int number) : random_(Random(number).next()) {
    const int64_t kind = random_.below(10);
    Json keys = kind < 6   ? test::random_op(random_)
                : kind < 8 ? test::random_expression(random_)
                           : Json{{"graph", test::random_graph(random_, kind == 8 ? 4 : 12)}};
    keys["pass"] = std::array{"forward", "forward", "backward", "backward", "train"}[random_.below(5)];
    keys["layout"] = random_.below(3) == 0 ? "nchw" : "nhwc";
    keys["dtype"] = std::array{"f32", "f32", "bf16", "f16"}[random_.below(4)];
    CompileOptions options{.impl = std::array{"auto", "auto", "onednn", "libm"}[random_.below(4)],
                           .fuse = random_.below(4) != 0,
                           .threads = random_.below(8) == 0 ? 2 : 1};
    if (!test::has_gradient(keys.dump())) keys["pass"] = "forward";
    // What each supplier must offer is tested elsewhere. Here a refusal leads to the next, and the last has none.
    if (!try_to_load(keys, options)) {
      options.impl = "auto";
      if (!try_to_load(keys, options)) {
        keys["dtype"] = "f32";
        loaded_.emplace(test::case_params(keys.dump()), options);
      }
    }
    as_one_kernel_ = kind < 8 && keys["pass"] != "train" && random_.below(3) == 0;
    description = fmt::format("case {}: {} impl {} fuse {} threads {} one kernel {}; data", number, keys.dump(),
                              options.impl, options.fuse, options.threads, as_one_kernel_);
    draw_data();
  }

  CheckOutcome check(const test::Spoilt::Spoil& spoil = [](size_t, TensorId, HostTensor&) {}) {
    test::Spoilt seen(graph(), *loaded_->executable, spoil);
    if (as_one_kernel_) seen.hide_steps();
    steps_ = seen.plan().steps;
    const SourceValues sources = [&](TensorId id) { return values_.at(id); };
    seen.load(sources);
    return check_executable(graph(), seen, sources);
  }

  /// Moves one element of some kernel's output by four times its allowance. Nothing where all are left open.
  std::optional<CheckOutcome> check_with_planted_error() {
    const size_t first_step = random_.below(steps_.size());
    bool planted = false;
    std::set<TensorId> seen;
    const CheckOutcome outcome = check([&](size_t step, TensorId tensor, HostTensor& values) {
      values_[tensor] = values;
      const bool is_written = seen.insert(tensor).second;
      if (!planted && is_written && step >= first_step) planted = plant(steps_[step], tensor, values);
    });
    return planted ? std::optional(outcome) : std::nullopt;
  }

  std::string description;

 private:
  const Graph& graph() const { return loaded_->graph; }

  bool try_to_load(const Json& keys, const CompileOptions& options) try {
    loaded_.emplace(test::case_params(keys.dump()), options);
    return true;
  } catch (const Unsupported&) {
    return false;
  }

  void draw_data() {
    const auto any_kind = [&] { return test::kDataKinds[random_.below(std::size(test::kDataKinds))]; };
    const std::string_view shared = any_kind();
    for (const TensorId id : graph().sources()) {
      const Tensor& source = graph().tensors[id];
      HostTensor& values = values_[id] = seeded_values(source, random_.next());
      if (source.role != Role::input) continue;
      const std::string_view kind = std::array{shared, shared, any_kind(), test::kDataKinds[0]}[random_.below(4)];
      values = test::real_data(kind, source, values, random_);
      description += fmt::format(" {}: {},", source.name, kind);
    }
  }

  bool plant(const Step& step, TensorId tensor, HostTensor& values) {
    std::map<TensorId, Values> given;
    for (const TensorId input : border_of(graph(), graph().readers(), step.nodes).inputs)
      given[input] = values_of(values_.at(input));
    Interpreter reference(graph(), step.nodes, given,
                          {.tile_rounding = step.tile_rounding, .library = step.by_library});
    for (int tries = 0; tries < 20; ++tries) {
      const int64_t index = random_.below(values.elements());
      const auto [value, error] = reference[tensor].at(index);
      // Where no error is allowed, the least that a float can show.
      const double least = std::max(std::fabs(value) * 0x1p-23, 0x1p-149);
      const double wrong = value + (random_.below(2) == 0 ? 1 : -1) * std::max(4 * error, least);
      const bool is_exact = !is_float(values.dtype());
      if (!(std::fabs(value) + 4 * error < 1e38) || (is_exact && error >= 1)) continue;
      values.set(index, is_exact ? value == 0 : wrong);
      return true;
    }
    return false;
  }

  Random random_;
  std::optional<test::Loaded> loaded_;
  bool as_one_kernel_;
  std::map<TensorId, HostTensor> values_;  ///< the sources, and what kernels were seen to write
  std::vector<Step> steps_;
};

int setting(const char* variable, int otherwise) {
  const char* text = std::getenv(variable);
  return text != nullptr ? std::stoi(text) : otherwise;
}

}  // namespace

TEST_CASE("on random cases and real data no kernel is wrong, and an error of four allowances always is") {
  const int first = setting("TBENCH_FIRST_CASE", 0);
  const int count = setting("TBENCH_CASES", 500);
  int planted = 0;
  for (int number = first; number < first + count; ++number) {
    DrawnCase drawn(number);
    INFO(drawn.description);
    CHECK(drawn.check().failure.value_or("") == "");
    if (const auto outcome = drawn.check_with_planted_error()) {
      CHECK_THAT(outcome->failure.value_or(""), Catch::Matchers::ContainsSubstring("elements are wrong"));
      ++planted;
    }
  }
  fmt::print("{} cases, with an error planted in {}\n", count, planted);
  CHECK(planted >= count * 3 / 4);  // an allowance without bounds would leave nowhere to plant one
}
