#pragma once

// What was found in the files so far: distinct cases with their counts, and what could not become one.

#include <array>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/params.hpp"

namespace tbench::capture {

/// oneDNN works out a layer's two gradients in two calls, and `pass: backward` both in one iteration.
enum class CallKind { whole, data_gradient, weights_gradient };

class Inventory {
 public:
  /// A case, or a reason for having none.
  using Slot = size_t;

  /// The case with these keys, which tbench's own reader must accept; otherwise `what` is left out for its reason.
  /// Keys with one meaning share a slot. With no `name` it gets one of its sizes.
  Slot slot_for(const Json& keys, const std::string& what, const std::string& name = "");
  Slot slot_for_omission(const std::string& what, const std::string& why);
  bool is_case(Slot slot) const { return !items_[slot].keys.is_null(); }

  /// `microseconds` is what the recording gives for all `count` calls, or 0 for a list.
  void add(Slot slot, int64_t count, double microseconds, CallKind kind = CallKind::whole);
  /// A sentence for the summary, which has it once.
  void remark(const std::string& text);

  bool has_cases() const;
  /// Lines that say what the cases cover, and what was left out.
  std::vector<std::string> summary() const;
  /// The file, with `heading` and the summary as its opening comment.
  std::string suite_text(const std::string& name, const std::vector<std::string>& heading) const;

 private:
  struct Item {
    Json keys;  ///< null for an omission
    std::string name;
    std::string why;
    std::array<int64_t, 3> calls{};  ///< by CallKind
    double time = 0;

    int64_t count() const { return calls[0] + std::max(calls[1], calls[2]); }
  };

  Slot new_slot(Item item);
  /// Those that were called, the longest first.
  std::vector<const Item*> items_in_order(bool cases) const;

  std::vector<Item> items_;
  std::unordered_map<std::string, Slot> by_text_, by_id_, by_reason_;
  std::vector<std::string> remarks_;
  double recorded_ = 0;
};

}  // namespace tbench::capture
