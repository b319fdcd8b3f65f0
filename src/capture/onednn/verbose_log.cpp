#include "capture/onednn/verbose_log.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <charconv>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "capture/onednn/spelling.hpp"
#include "results/units.hpp"
#include "suite/limits.hpp"

namespace tbench::capture {
namespace {

/// For a log that has lost its `template` line, or is older than those.
constexpr std::string_view kUsualTemplate =
    "operation,engine,primitive,implementation,prop_kind,memory_descriptors,attributes,auxiliary,problem_desc,exec_"
    "time";
constexpr std::string_view kFieldNames[] = {"primitive", "prop_kind",    "memory_descriptors", "attributes",
                                            "auxiliary", "problem_desc", "exec_time"};
/// No primitive has more tensors to reorder.
constexpr size_t kMostWaitingReorders = 16;
constexpr double kLongestCall = 1e9;  // milliseconds

std::string driver_of(std::string_view primitive) {
  static const std::map<std::string_view, std::string_view> kDrivers{{"convolution", "conv"},
                                                                     {"deconvolution", "deconv"},
                                                                     {"pooling", "pool"},
                                                                     {"pooling_v2", "pool"},
                                                                     {"inner_product", "ip"},
                                                                     {"batch_normalization", "bnorm"},
                                                                     {"layer_normalization", "lnorm"},
                                                                     {"group_normalization", "gnorm"},
                                                                     {"softmax_v2", "softmax"},
                                                                     {"gemm_api", "matmul"},
                                                                     {"layer_normalization_v2", "lnorm"}};
  return std::string(kDrivers.contains(primitive) ? kDrivers.at(primitive) : primitive);
}

/// The value of `key:` among words with spaces between.
std::optional<std::string_view> value_among(std::string_view words, std::string_view key) {
  for (const std::string_view word : pieces_between(words, ' ')) {
    if (word.starts_with(key)) return word.substr(key.size());
  }
  return std::nullopt;
}

/// `src_f32::blocked:abcd:f0` up to version 3.4, and `src:f32:a:blocked:abcd::f0` since. Returns all the tags.
std::vector<std::string> read_descriptors(std::string_view text, Primitive& primitive) {
  static const RE2 kDescriptor(R"(^(\w+?)[_:](undef|[a-z]+\d+(?:_e\dm\d)?):\w*:\w*:(\w*))");
  std::vector<std::string> tags;
  primitive.sources = 0;
  for (const std::string_view word : pieces_between(text, ' ')) {
    std::string name;
    Operand operand;
    if (!RE2::PartialMatch(word, kDescriptor, &name, &operand.dtype, &operand.tag) || operand.dtype == "undef")
      continue;
    tags.push_back(operand.tag);
    if (name.starts_with("diff_")) name.erase(0, std::string_view("diff_").size());
    if ((name.starts_with("src") || name == "data") && primitive.sources++ == 0) primitive.source = operand;
    if (name == "wei") primitive.weights = operand;
    if (name == "dst") primitive.destination = operand;
    primitive.has_bias |= name == "bia";
  }
  if (primitive.sources == 0) primitive.source = primitive.destination;
  if (tags.empty()) throw UsageError("it names no tensor");
  return tags;
}

void read_auxiliary(std::string_view text, Primitive& primitive) {
  primitive.algorithm = value_among(text, "alg:").value_or("");
  RE2::Replace(&primitive.algorithm, "^(eltwise|pooling|binary|softmax|reduction|resampling)_", "");
  primitive.flags = value_among(text, "flags:").value_or("");
  // Version 1 has a number, whose lowest bit stands for G.
  if (!primitive.flags.empty() && is_digit(primitive.flags[0]))
    primitive.flags = size_in(primitive.flags) % 2 != 0 ? "G" : "";
  if (const auto alpha = value_among(text, "alpha:")) primitive.alpha = real_in(*alpha);
  if (const auto beta = value_among(text, "beta:")) primitive.beta = real_in(*beta);
  if (const auto axis = value_among(text, "axis:")) primitive.axis = size_in(*axis);
}

/// Of its tensors, as far as the case shows them.
std::vector<int64_t> elements_in(const Chain& chain) {
  std::vector<int64_t> elements{element_count(chain.output)};
  for (const Shape& input : chain.layers.front().inputs) elements.push_back(element_count(input));
  return elements;
}

/// What follows the number may be the end of a colour, or of a record that holds the line.
std::optional<double> milliseconds_in(std::string_view text) {
  double time = 0;
  const bool is_number = std::from_chars(text.data(), text.data() + text.size(), time).ec == std::errc();
  return is_number && time >= 0 && time < kLongestCall ? std::optional(time) : std::nullopt;
}

}  // namespace

VerboseLog::VerboseLog(Inventory& inventory) : inventory_(inventory) { read_template(kUsualTemplate); }

bool VerboseLog::read(std::string_view line) {
  constexpr std::string_view kMark = "_verbose,";
  const size_t mark = line.find(kMark);
  if (mark == line.npos) return false;
  const std::string_view before = line.substr(0, mark);
  if (!before.ends_with("onednn") && !before.ends_with("dnnl") && !before.ends_with("mkldnn")) return false;

  const std::string_view record = trimmed(line.substr(mark + kMark.size()));
  const std::vector<std::string_view> fields = pieces_between(record, ',');
  const auto operation =
      std::ranges::find_if(fields, [](std::string_view field) { return field == "exec" || field == "exec:external"; });
  // The graph API has lines of its own, around those of the primitives that it calls.
  const auto is_other_part = [](std::string_view field) { return field == "graph" || field == "ukernel"; };
  if (std::any_of(fields.begin(), operation, is_other_part)) return true;
  if (operation != fields.end()) {
    read_call(fields, operation - fields.begin());
  } else if (const size_t start = record.find("template:"); start != record.npos) {
    read_template(record.substr(record.find(':', start) + 1));
  }
  return true;
}

void VerboseLog::read_template(std::string_view names) {
  std::vector<std::string_view> fields = pieces_between(names, ',');
  for (std::string_view& field : fields)
    field = field.substr(0, field.find_first_not_of("abcdefghijklmnopqrstuvwxyz_"));
  const auto operation = std::ranges::find(fields, "operation");
  std::array<ptrdiff_t, kFields> places{};
  for (size_t field = 0; field < kFields; ++field) {
    const auto found = std::ranges::find(fields, kFieldNames[field]);
    // Another process has written into the line.
    if (found == fields.end() || operation == fields.end()) return;
    places[field] = found - operation;
  }
  places_ = places;
  last_place_ = fields.end() - operation - 1;
}

void VerboseLog::read_call(const std::vector<std::string_view>& fields, size_t operation) {
  ++executions_;
  const auto start = static_cast<ptrdiff_t>(operation);
  std::array<std::string_view, kFields> own;
  std::optional<double> milliseconds;
  if (start + std::ranges::min(places_) >= 0 && start + last_place_ < std::ssize(fields)) {
    for (size_t field = 0; field < kFields; ++field) own[field] = fields[start + places_[field]];
    // In a program that has set a locale, the time has a decimal comma.
    const bool has_comma = places_[time] == last_place_ && start + last_place_ + 2 == std::ssize(fields) &&
                           std::ranges::all_of(own[time], is_digit);
    milliseconds = milliseconds_in(has_comma ? fmt::format("{}.{}", own[time], fields.back()) : std::string(own[time]));
  }
  if (!milliseconds) {
    inventory_.add(inventory_.slot_for_omission("damaged lines", "they are cut short or mixed with other output"), 1,
                   0);
    return;
  }
  std::string key;
  for (size_t field = 0; field < time; ++field) key.append(own[field]).append(",");
  auto known = calls_.find(key);
  if (known == calls_.end()) {
    if (calls_.size() == 10 * suite::kMaxCases) throw UsageError("it has too many distinct calls; import a part of it");
    known = calls_.emplace(std::move(key), described_call(own)).first;
  }
  take(known->second, *milliseconds * 1000);
}

VerboseLog::Call VerboseLog::described_call(const std::array<std::string_view, kFields>& fields) const {
  Call call{{.kind = driver_of(fields[primitive]), .problem = std::string(fields[problem])},
            std::string(fields[primitive])};
  Primitive& described = call.primitive;
  described.is_backward = fields[propagation].starts_with("backward");
  if (described.is_backward && (described.kind == "conv" || described.kind == "deconv" || described.kind == "ip"))
    described.call = fields[propagation] == "backward_data" ? CallKind::data_gradient : CallKind::weights_gradient;
  static const RE2 kPostOps(R"(post[-_]ops:('[^']*'|\S*))");
  static const RE2 kRoundsFactors("fpmath:(bf16|f16|tf32|any)");
  RE2::PartialMatch(fields[attributes], kPostOps, &described.post_ops);
  try {
    if (RE2::PartialMatch(fields[attributes], kRoundsFactors))
      throw Unsupported("its fpmath mode lets oneDNN round the factors, which no case does");
    call.tags = read_descriptors(fields[descriptors], described);
    read_auxiliary(fields[auxiliary], described);
    if (described.kind == "reorder") call.elements = {element_count(shapes_in(described.problem).front())};
    Chain chain = chain_of(described);
    call.elements = elements_in(chain);
    call.chain = std::move(chain);
  } catch (const Error& error) {
    call.why_no_chain = error.what();
  }
  return call;
}

Inventory::Slot VerboseLog::slot_of(Call& call, bool is_channels_first) {
  std::optional<Inventory::Slot>& slot = call.slots[is_channels_first ? 1 : 0];
  if (slot) return *slot;
  try {
    if (!call.chain) throw Unsupported("{}", call.why_no_chain);
    slot = inventory_.slot_for(case_of(call.primitive, *call.chain, is_channels_first), call.title);
  } catch (const Unsupported& error) {
    slot = inventory_.slot_for_omission(call.title, error.what());
  }
  if (call.primitive.call != CallKind::whole) inventory_.remark(kBothGradients);
  return *slot;
}

/// A framework reorders a call's tensors into the layouts that it wants, and its results back. A case does that too.
void VerboseLog::take(Call& call, double microseconds) {
  if (call.primitive.kind == "reorder") {
    reorders_.push_back({&call, microseconds});
    if (reorders_.size() <= kMostWaitingReorders) return;
    settle(reorders_.front());
    reorders_.pop_front();
    return;
  }
  bool starts_channels_first = is_channels_first(call.primitive.source.tag);
  double preparing = 0;
  for (const Reorder& reorder : std::exchange(reorders_, {})) {
    const Primitive& moved = reorder.call->primitive;
    const bool is_activation = !reorder.call->elements.empty() &&
                               std::ranges::count(call.elements, reorder.call->elements[0]) > 0 &&
                               std::ranges::count(call.tags, moved.destination.tag) > 0;
    if (!is_activation && (moved.destination.tag.empty() || moved.destination.tag != call.primitive.weights.tag)) {
      settle(reorder);
      continue;
    }
    preparing += reorder.microseconds;
    starts_channels_first |=
        is_activation && moved.destination.tag != call.primitive.weights.tag && is_channels_first(moved.source.tag);
  }
  last_call_ = &call;
  last_slot_ = slot_of(call, starts_channels_first);
  inventory_.add(last_slot_, 1, microseconds + preparing, call.primitive.call);
  if (inventory_.is_case(last_slot_)) absorbed_ += preparing;
}

void VerboseLog::settle(const Reorder& reorder) {
  const std::string& from = reorder.call->primitive.source.tag;
  const bool is_result =
      last_call_ != nullptr && !reorder.call->elements.empty() &&
      ((std::ranges::count(last_call_->tags, from) > 0 &&
        std::ranges::count(last_call_->elements, reorder.call->elements[0]) > 0) ||
       (last_call_->primitive.call == CallKind::weights_gradient && from == last_call_->primitive.weights.tag));
  inventory_.add(is_result ? last_slot_ : slot_of(*reorder.call, false), is_result ? 0 : 1, reorder.microseconds);
  if (is_result && inventory_.is_case(last_slot_)) absorbed_ += reorder.microseconds;
}

void VerboseLog::finish() {
  for (const Reorder& reorder : std::exchange(reorders_, {})) settle(reorder);
  if (executions_ == 0)
    throw UsageError("oneDNN logged no call here. Run the program with ONEDNN_VERBOSE=1, and keep its stdout");
  inventory_.remark("oneDNN logs only its own calls, so the program's other work is not in the recorded time.");
  if (absorbed_ == 0) return;
  inventory_.remark(fmt::format(
      "{} of reorders counts for the calls that they served. tbench's own kernels pack weights before the timing.",
      value_text(absorbed_, "us")));
}

}  // namespace tbench::capture
