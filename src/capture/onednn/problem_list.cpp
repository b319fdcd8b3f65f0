#include "capture/onednn/problem_list.hpp"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "capture/onednn/primitive.hpp"
#include "capture/onednn/spelling.hpp"
#include "suite/limits.hpp"

namespace tbench::capture {
namespace {

namespace fs = std::filesystem;

/// Words read and problems made, over all batch files. A few files that name one another can stand for any number.
constexpr int64_t kMostSteps = 1'000'000;

using Options = std::map<std::string, std::string>;

/// Those that change the work. Each may have several values, with commas between.
constexpr std::string_view kWorkOptions[] = {"dir",  "dt",   "cfg",   "sdt",    "ddt",          "mb",
                                             "alg",  "axis", "flags", "alpha",  "beta",         "tag",
                                             "stag", "wtag", "dtag",  "bia-dt", "attr-post-ops"};
/// Those that only say how benchdnn itself runs.
const RE2& options_of_benchdnn() {
  static const RE2 pattern(
      "mode.*|engine|verbose|v\\d+|(skip-)?impl|global-.*|allow-.*|perf-template|max-ms-per-prb|fix-times-per-prb|"
      "fast-ref.*|canonical|summary|start|repeats-per-prb|attr-scratchpad|ctx-.*|inplace");
  return pattern;
}

std::string option_or(const Options& options, const std::string& name, std::string_view otherwise) {
  return options.contains(name) ? options.at(name) : std::string(otherwise);
}

void set_dtypes(Primitive& primitive, const Options& options) {
  // `--dt=u8:s8:f32`, or in version 2 `--cfg=u8s8f32`.
  const std::string all = option_or(options, "dt", option_or(options, "sdt", option_or(options, "cfg", "f32")));
  static const RE2 kDtype(R"((f\d_e\dm\d|[a-z]+\d+))");
  std::vector<std::string> dtypes;
  std::string_view rest = all;
  for (std::string dtype; RE2::FindAndConsume(&rest, kDtype, &dtype);) dtypes.push_back(dtype);
  if (dtypes.empty()) throw UsageError("{:?} names no data type", all);
  primitive.source.dtype = dtypes.front();
  primitive.weights.dtype = dtypes[std::min<size_t>(1, dtypes.size() - 1)];
  primitive.destination.dtype = option_or(options, "ddt", dtypes.back());
  primitive.sources = dtypes.size();
}

Primitive primitive_of(const std::string& kind, std::string problem, const Options& options) {
  static const std::map<std::string_view, std::string_view> kAlgorithms{
      {"pool", "max"}, {"eltwise", "relu"}, {"binary", "add"}, {"reduction", "sum"}, {"resampling", "nearest"}};
  Primitive primitive{.kind = kind, .problem = std::move(problem)};
  const std::string direction = lower_case(option_or(options, "dir", "fwd_d"));
  if (!RE2::FullMatch(direction, "fwd_[bdi]|bwd_(d|w|wb|dw)")) throw UsageError("--dir={} is no direction", direction);
  primitive.is_backward = direction.starts_with("bwd");
  if (primitive.is_backward && (kind == "conv" || kind == "deconv" || kind == "ip"))
    primitive.call = direction == "bwd_d" ? CallKind::data_gradient : CallKind::weights_gradient;
  primitive.has_bias = direction == "fwd_b" || option_or(options, "bia-dt", "undef") != "undef";
  primitive.algorithm = lower_case(option_or(options, "alg", kAlgorithms.contains(kind) ? kAlgorithms.at(kind) : ""));
  RE2::Replace(&primitive.algorithm, "^(eltwise|pooling|binary|softmax|reduction|resampling)_", "");
  // A bare list of batch norms is taken for inference.
  primitive.flags = option_or(options, "flags", kind == "bnorm" && !options.contains("dir") ? "G" : "");
  primitive.alpha = real_in(option_or(options, "alpha", "0"));
  primitive.beta = real_in(option_or(options, "beta", "0"));
  primitive.axis = size_in(option_or(options, "axis", "1"));
  primitive.batch = size_in(option_or(options, "mb", "0"));
  set_dtypes(primitive, options);
  const auto tag = [&](const char* name) {
    const std::string text = option_or(options, name, option_or(options, "tag", ""));
    return text == "any" || (kind == "reorder" && text == "abx") ? "" : text;
  };
  primitive.source.tag = tag("stag");
  primitive.weights.tag = tag("wtag");
  primitive.destination.tag = tag("dtag");
  primitive.post_ops = option_or(options, "attr-post-ops", "");
  return primitive;
}

class ProblemReader {
 public:
  ProblemReader(std::string_view kind, const BatchReader& read_batch, Inventory& inventory)
      : kind_(kind), read_batch_(read_batch), inventory_(inventory) {}

  void read(std::string_view text, const fs::path& file) {
    open_files_.push_back(file.lexically_normal());
    size_t number = 0;
    std::string pending;  // a line that ends in a backslash goes on in the next
    for (const std::string_view line : pieces_between(text, '\n')) {
      ++number;
      const std::string_view content = trimmed(line.substr(0, line.find('#')));
      pending += content;
      if (content.ends_with('\\')) {
        pending.pop_back();
        continue;
      }
      read_words(std::exchange(pending, ""), file, number);
    }
    read_words(pending, file, number);
    open_files_.pop_back();
  }

 private:
  void read_words(const std::string& line, const fs::path& file, size_t number) {
    static const RE2 kWord(R"(((?:[^\s"]|"[^"]*"|")+))", RE2::Latin1);
    std::string_view rest = line;
    for (std::string word; RE2::FindAndConsume(&rest, kWord, &word);) {
      try {
        count_step();
        // A line may have been copied from a shell.
        if (word == "benchdnn" || word.ends_with("/benchdnn")) continue;
        word.starts_with('-') ? read_option(word, file) : read_problem(word, file);
      } catch (const UsageError& error) {
        throw UsageError("{}:{}: {}", file.string(), number, error.what());
      }
    }
  }

  void count_step() {
    if (++steps_ > kMostSteps) throw UsageError("the options and batch files come to over {} problems", kMostSteps);
  }

  void read_option(const std::string& word, const fs::path& file) {
    const size_t start = std::min(word.find_first_not_of('-'), word.size()), equals = word.find('=');
    std::string name = word.substr(start, equals - start);
    std::ranges::replace(name, '_', '-');
    std::string value = equals == word.npos ? "" : word.substr(equals + 1);
    std::erase(value, '"');
    if (name == "batch") return read_batch(file.parent_path() / value);
    if (name == "reset") return options_.clear();
    if (RE2::FullMatch(name, options_of_benchdnn())) return;
    if (equals == word.npos) {
      kind_ = name;
      options_.clear();
    } else if (name != "match" && std::ranges::count(kWorkOptions, name) == 0) {
      if (!value.empty()) inventory_.remark(fmt::format("The option --{} has no key here, and was passed over.", name));
    } else if (value.empty()) {
      options_.erase(name);
    } else {
      options_[name] = value;
    }
  }

  void read_batch(const fs::path& file) {
    if (std::ranges::count(open_files_, file.lexically_normal()) > 0 || open_files_.size() > suite::kMaxDepth)
      throw UsageError("{} includes itself", file.string());
    read(read_batch_(file), file);
  }

  std::string kind_in(const fs::path& file) const {
    if (!kind_.empty()) return kind_;
    std::string folder = fs::absolute(file).lexically_normal().parent_path().filename().string();
    if (std::ranges::count(primitive_kinds(), folder) > 0) return folder;
    throw UsageError(
        "this is neither oneDNN's verbose log nor a trace of PyTorch's profiler. If it is a list of benchdnn's "
        "problems, "
        "say what they are with --kind: {}",
        fmt::join(primitive_kinds(), ", "));
  }

  void read_problem(const std::string& word, const fs::path& file) {
    const std::string kind = kind_in(file);
    Options options = options_;
    if (const auto match = options.extract("match")) {
      const RE2 pattern(match.mapped(), RE2::Quiet);
      if (!pattern.ok()) throw UsageError("--match={} is no regular expression", match.mapped());
      if (!RE2::PartialMatch(word, pattern)) return;
    }
    // The sizes, and then perhaps n"name*count". In m2n3k4, n is a size.
    static const RE2 kNamed(R"re((.*?)_?n(?:"(.*?)(?:\*(\d+))?"|([^\d"].*?)(?:\*(\d+))?))re", RE2::Latin1);
    std::string sizes = word, quoted, quoted_count, bare, bare_count;
    RE2::FullMatch(word, kNamed, &sizes, &quoted, &quoted_count, &bare, &bare_count);
    const std::string count = quoted_count + bare_count;
    const Listed problem{word, kind, sizes, quoted + bare, count.empty() ? 1 : size_in(count)};
    try {
      add_combinations(problem, options, options.begin());
    } catch (const UsageError& error) {
      throw UsageError("{:.80?} is no problem of --{}: {}", word, kind, error.what());
    }
  }

  struct Listed {
    std::string word, kind, sizes, name;
    int64_t count;
  };

  /// Those of the options from `next` on, whose values it gives back as they were.
  void add_combinations(const Listed& problem, Options& options, Options::iterator next) {
    if (next == options.end()) return add_problem(problem, options);
    const std::string values = next->second;
    for (const std::string_view value : pieces_between(values, ',')) {
      next->second = value;
      add_combinations(problem, options, std::next(next));
    }
    next->second = values;
  }

  void add_problem(const Listed& problem, const Options& options) {
    count_step();
    const Primitive primitive = primitive_of(problem.kind, problem.sizes, options);
    Inventory::Slot slot = 0;
    try {
      const Chain chain = chain_of(primitive);
      slot = inventory_.slot_for(case_of(primitive, chain, is_channels_first(primitive.source.tag)), problem.word,
                                 problem.name);
      if (std::ranges::any_of(chain.layers, [](const Layer& layer) { return layer.keys.value("op", "") == "pad"; }))
        inventory_.remark(fmt::format("PyTorch has no such padding, so a `pad` node does it: {}", problem.word));
    } catch (const Unsupported& error) {
      slot = inventory_.slot_for_omission(problem.word, error.what());
    }
    if (primitive.call != CallKind::whole) inventory_.remark(kBothGradients);
    inventory_.add(slot, problem.count, 0, primitive.call);
  }

  std::string kind_;
  const BatchReader& read_batch_;
  Inventory& inventory_;
  Options options_;
  std::vector<fs::path> open_files_;
  int64_t steps_ = 0;
};

}  // namespace

void read_problem_list(std::string_view text, const fs::path& file, std::string_view kind,
                       const BatchReader& read_batch, Inventory& inventory) {
  ProblemReader(kind, read_batch, inventory).read(text, file);
}

}  // namespace tbench::capture
