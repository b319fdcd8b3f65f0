#include "backends/cuda/kernels/emit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

namespace tbench::cuda {
namespace {

bool is_word_character(char character) { return std::isalnum(character) != 0 || character == '_'; }

/// `text` with each word replaced by what `replace` makes of it.
std::string map_words(const std::string& text, const std::function<std::string(const std::string&)>& replace) {
  std::string result;
  for (size_t at = 0; at < text.size();) {
    size_t end = at;
    while (end < text.size() && is_word_character(text[end])) ++end;
    result += end == at ? text.substr(at, 1) : replace(text.substr(at, end - at));
    at = std::max(end, at + 1);
  }
  return result;
}

int64_t largest_extent(const Computation& computation, const Nest& nest) {
  int64_t extent = std::max(element_count(computation.shape), element_count(computation.rows) * nest.splits);
  for (const View& view : nest.operands) extent = std::max(extent, extent_of(view));
  return extent;
}

/// Each name is an array with a float for each element of the thread's vector.
class Emitter {
 public:
  Emitter(const Computation& computation, const Nest& nest)
      : computation_(computation), nest_(nest), kernel_{.label = computation.label} {}

  Kernel run() {
    kernel_.count = nest_.rows;
    kernel_.blocks = nest_.row_blocks() * nest_.splits;
    kernel_.body = thread_place();
    for (const Sweep& sweep : computation_.sweeps) add(sweep);
    return kernel_;
  }

 private:
  std::string thread_place() const {
    const bool by_row = nest_.vector_in_row;
    const int width = by_row ? nest_.lanes : nest_.rows_in_block();
    const bool split = nest_.splits > 1;
    return fmt::format(
        "using Index = {};\nconstexpr int V = {};\nconst Index lane = threadIdx.x {} {};\nconst Index split = {};\n"
        "const Index place = Index({}) * {} + threadIdx.x {} {};\n"
        "const bool live = place < count;\nconst Index row = live ? place : 0;\n",
        index_type(largest_extent(computation_, nest_)), nest_.vector, by_row ? '%' : '/', width,
        split ? fmt::format("blockIdx.x / {}", nest_.row_blocks()) : "0",
        split ? fmt::format("blockIdx.x % {}", nest_.row_blocks()) : "blockIdx.x", nest_.rows_in_block(),
        by_row ? '/' : '%', width);
  }

  void add(const Sweep& sweep) {
    const size_t carried = names_.size();
    row_code_.clear();
    const std::string loop = loop_of(sweep);
    std::string after;
    for (const Total& total : sweep.totals) {
      row_code_ += fmt::format("float {0}_[V];\nEACH(V) {0}_[v] = {1}::start();\n", total.name, total.combine);
      after += nest_.vector_in_row ? fmt::format("fold_row<{}, {}>({}_);\n", total.combine, nest_.lanes, total.name)
                                   : fmt::format("fold_columns<{}, {}, {}>({}_);\n", total.combine, nest_.lanes,
                                                 nest_.rows_in_block(), total.name);
      names_.push_back(total.name);
    }
    const std::string split_offset = fmt::format(" + split * {}", element_count(computation_.rows));
    for (const Formula& result : sweep.results) {
      kernel_.body += fmt::format("float {}_[V];\n", result.name);
      after += assignment(result);
      if (result.store) after += "if (live && lane == 0) " + store(result, nest_.splits > 1 ? split_offset : "");
    }
    kernel_.body += "{\n" + row_code_ + loop + after + "}\n";
    names_.resize(carried);
    for (const Formula& result : sweep.results) names_.push_back(result.name);
  }

  std::string loop_of(const Sweep& sweep) {
    step_code_.clear();
    std::string work;
    std::string stores;  // last, since an output may be an input's memory
    for (const Formula& formula : sweep.elements) {
      work += fmt::format("float {}_[V];\n", formula.name) + assignment(formula);
      if (formula.store) stores += store(formula, "");
    }
    for (const Total& total : sweep.totals) {
      work += fmt::format("EACH(V) {0}_[v] = {1}::of({0}_[v], {2});\n", total.name, total.combine, code(total.term));
    }
    // A split sweep without totals follows one over the same memory, whose end is still in the L2 cache.
    const bool backwards = nest_.splits > 1 && sweep.totals.empty();
    return fmt::format(
        "if (live) {{\n#pragma unroll 4\nfor (Index turn = split * {} + lane; turn < {}; turn += {}) {{\n"
        "const Index step = {};\n{}{}{}}}\n}}\n",
        nest_.lanes, nest_.steps, nest_.lanes * nest_.splits,
        backwards ? fmt::format("{} - turn", nest_.steps - 1) : "turn", step_code_, work, stores);
  }

  std::string assignment(const Formula& formula) {
    const std::string value = code(formula.expression);
    names_.push_back(formula.name);
    return fmt::format("EACH(V) {}_[v] = {};\n", formula.name, value);
  }

  std::string code(const std::string& expression) {
    return map_words(expression, [&](const std::string& word) {
      if (std::ranges::find(names_, word) == names_.end()) {
        const auto input = std::ranges::find(computation_.inputs, word, &Input::name);
        if (input == computation_.inputs.end()) return word;
        load(*input);
      }
      return word + "_[v]";
    });
  }

  void load(const Input& input) {
    const size_t operand = nest_.operand(input.view);
    const int64_t stride = nest_.vector_strides[operand];
    std::string& scope = offset_terms(nest_.within, operand, "step").empty() ? row_code_ : step_code_;
    scope += fmt::format("float {}_[V];\n", input.name);
    if (input.view.buffer == kNoBuffer) {
      scope += fmt::format("EACH(V) {}_[v] = {} + v * {};\n", input.name, offset(input.view), stride);
    } else {
      scope += fmt::format("load<{}, {}>({}_, {}, {});\n", name_of(input.view.dtype), stride, input.name,
                           kernel_.pointer(input.view.buffer, false), offset(input.view));
    }
    names_.push_back(input.name);
  }

  std::string store(const Formula& formula, const std::string& further) {
    const View& view = *formula.store;
    return fmt::format("store<{}, {}>({}_, {}, {}{});\n", name_of(view.dtype),
                       nest_.vector_strides[nest_.operand(view)], formula.name, kernel_.pointer(view.buffer, true),
                       offset(view), further);
  }

  std::string offset(const View& view) const {
    const size_t operand = nest_.operand(view);
    return fmt::format("Index({}){}{}", view.offset, offset_terms(nest_.across, operand, "row"),
                       offset_terms(nest_.within, operand, "step"));
  }

  const Computation& computation_;
  const Nest& nest_;
  Kernel kernel_;
  std::vector<std::string> names_;
  /// Loads of what is the same along a row, and of what changes with each step.
  std::string row_code_, step_code_;
};

}  // namespace

Kernel emit(const Computation& computation, const Nest& nest) { return Emitter(computation, nest).run(); }

bool mentions(const Sweep& sweep, const std::string& name) {
  bool found = false;
  const auto look = [&](const std::string& word) {
    found |= word == name;
    return word;
  };
  for (const Formula& formula : sweep.elements) map_words(formula.expression, look);
  for (const Total& total : sweep.totals) map_words(total.term, look);
  for (const Formula& formula : sweep.results) map_words(formula.expression, look);
  return found;
}

}  // namespace tbench::cuda
