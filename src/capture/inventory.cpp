#include "capture/inventory.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "results/units.hpp"
#include "suite/limits.hpp"
#include "suite/suite.hpp"
#include "suite/values/variables.hpp"
#include "suite/yaml/yaml.hpp"

namespace tbench::capture {
namespace {

/// Omissions with a recorded time are summed past this many. Those of a list are all named.
constexpr size_t kMostOmissionsListed = 12;

/// Fit for a comment, a terminal and a name, whatever a file held.
std::string plain_ascii(std::string_view text) {
  constexpr size_t kLongest = 300;
  std::string plain(text.substr(0, kLongest));
  std::ranges::replace_if(plain, [](char c) { return c < ' ' || c > '~'; }, '?');
  return plain;
}

std::string yaml_of(const Json& value) {
  if (value.is_string()) return suite::flow_scalar(suite::escape_variables(value.get_ref<const std::string&>()));
  if (!value.is_structured()) return value.dump();
  std::vector<std::string> parts;
  for (const auto& item : value.items())
    parts.push_back((value.is_object() ? item.key() + ": " : "") + yaml_of(item.value()));
  return value.is_object() ? fmt::format("{{{}}}", fmt::join(parts, ", "))
                           : fmt::format("[{}]", fmt::join(parts, ", "));
}

/// Such as `conv2d_1x64x56x56_k3`.
std::string name_by_sizes(const Json& keys) {
  const auto text = [](const Json& value) { return value.is_string() ? value.get<std::string>() : value.dump(); };
  const bool is_graph = keys.contains("graph");
  const Json nodes = is_graph ? keys["graph"]["nodes"] : Json::array({keys});
  std::string name;
  for (const Json& node : nodes) name += node.value("op", "expr") + "_";
  if (is_graph || keys.value("inputs", Json()).is_object()) {
    name += text((is_graph ? keys["graph"] : keys)["inputs"].front());
  } else if (keys.contains("shape")) {
    name += text(keys["shape"]);
  } else {
    std::vector<std::string> sizes;
    for (const char* key : {"batch", "heads", "seq", "head_dim", "m", "n", "k"}) {
      if (keys.contains(key)) sizes.push_back(text(keys[key]));
    }
    name += fmt::format("{}", fmt::join(sizes, "x"));
  }
  for (const Json& node : nodes) {
    for (const std::string_view key : {"filters", "features", "kernel"}) {
      if (node.contains(key)) name += fmt::format("_{}{}", key.front(), text(node[key]));
    }
  }
  return keys.contains("pass") ? name + "_backward" : name;
}

/// The first mistake, without its place in a file that the user never saw.
std::string reason_in(std::string_view message) {
  message = message.substr(0, message.find('\n'));
  if (const size_t end = message.find(": "); message.starts_with("--case") && end != message.npos)
    message.remove_prefix(end + 2);
  return std::string(message.substr(0, message.find("; ")));
}

}  // namespace

Inventory::Slot Inventory::new_slot(Item item) {
  if (items_.size() == suite::kMaxCases)
    throw UsageError("it has over {} distinct problems, more than a suite can hold; import a part of it",
                     suite::kMaxCases);
  items_.push_back(std::move(item));
  return items_.size() - 1;
}

Inventory::Slot Inventory::slot_for(const Json& keys, const std::string& what, const std::string& name) {
  const std::string text = yaml_of(keys);
  if (const auto known = by_text_.find(text); known != by_text_.end()) return known->second;
  std::string id;
  try {
    id = load_suite({.cases = {text}}).cases.front().id;
  } catch (const UsageError& error) {
    return slot_for_omission(what, reason_in(error.what()));
  }
  if (!by_id_.contains(id)) by_id_[id] = new_slot({keys, name.empty() ? name_by_sizes(keys) : plain_ascii(name)});
  return by_text_[text] = by_id_[id];
}

Inventory::Slot Inventory::slot_for_omission(const std::string& what, const std::string& why) {
  const std::string key = what + '\n' + why;
  if (!by_reason_.contains(key)) by_reason_[key] = new_slot({nullptr, plain_ascii(what), plain_ascii(why)});
  return by_reason_[key];
}

void Inventory::add(Slot slot, int64_t count, double microseconds, CallKind kind) {
  items_[slot].calls[static_cast<size_t>(is_case(slot) ? kind : CallKind::whole)] += count;
  items_[slot].time += microseconds;
  recorded_ += microseconds;
}

void Inventory::remark(const std::string& text) {
  if (std::ranges::count(remarks_, text) == 0) remarks_.push_back(text);
}

std::vector<const Inventory::Item*> Inventory::items_in_order(bool cases) const {
  std::vector<const Item*> found;
  for (const Item& item : items_) {
    if (item.keys.is_null() != cases && item.count() > 0) found.push_back(&item);
  }
  std::ranges::stable_sort(found, std::greater(), &Item::time);
  return found;
}

bool Inventory::has_cases() const { return !items_in_order(true).empty(); }

std::vector<std::string> Inventory::summary() const {
  const std::vector<const Item*> cases = items_in_order(true), omissions = items_in_order(false);
  double covered = 0;
  int64_t calls = 0;
  for (const Item* item : cases) {
    covered += item->time;
    calls += item->count();
  }
  std::vector<std::string> lines{fmt::format("{} for {}", count_text(cases.size(), "case"), count_text(calls, "call"))};
  lines[0] += recorded_ > 0
                  ? fmt::format(", covering {} of the recorded time ({} of {}).", percent_text(covered / recorded_),
                                value_text(covered, "us"), value_text(recorded_, "us"))
                  : ".";
  for (const std::string& text : remarks_) lines.push_back(plain_ascii(text));
  lines.emplace_back(omissions.empty() ? "Nothing was left out." : "Left out:");
  size_t listed = 0, unlisted = 0;
  double unlisted_time = 0;
  for (const Item* item : omissions) {
    if (item->time > 0 && ++listed > kMostOmissionsListed) {
      ++unlisted;
      unlisted_time += item->time;
      continue;
    }
    const std::string share = item->time > 0 ? percent_text(item->time / recorded_) + " in " : "";
    lines.push_back(fmt::format("  {} ({}{}): {}", item->name, share, count_text(item->count(), "call"), item->why));
  }
  if (unlisted > 0)
    lines.push_back(fmt::format("  and {} more ({})", unlisted, percent_text(unlisted_time / recorded_)));
  return lines;
}

std::string Inventory::suite_text(const std::string& name, const std::vector<std::string>& heading) const {
  std::string text;
  for (const std::string& line : heading) text += fmt::format("# {}\n", plain_ascii(line));
  for (const std::string& line : summary()) text += fmt::format("# {}\n", line);
  text += fmt::format("name: {}\ncases:\n", yaml_of(name));
  std::map<std::string, int> uses;
  for (const Item* item : items_in_order(true)) {
    const int use = ++uses[item->name];
    Json keys{{"name", use > 1 ? fmt::format("{}_{}", item->name, use) : item->name}};
    keys.update(item->keys);
    keys["count"] = item->count();
    text +=
        fmt::format("  - {}{}\n", yaml_of(keys), item->time > 0 ? "  # " + percent_text(item->time / recorded_) : "");
  }
  return text;
}

}  // namespace tbench::capture
