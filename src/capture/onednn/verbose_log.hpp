#pragma once

// What oneDNN prints under ONEDNN_VERBOSE=1, from version 1 on.

#include <array>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "capture/inventory.hpp"
#include "capture/onednn/primitive.hpp"

namespace tbench::capture {

/// Its memory grows with the distinct calls, and not with the lines.
class VerboseLog {
 public:
  explicit VerboseLog(Inventory& inventory);

  /// False for a line that is not oneDNN's, which is passed over.
  bool read(std::string_view line);
  /// Throws a UsageError if the log shows no call.
  void finish();

 private:
  enum Field : uint8_t { primitive, propagation, descriptors, attributes, auxiliary, problem, time, kFields };

  /// All calls that the log spells alike.
  struct Call {
    Primitive primitive;
    std::string title;
    std::optional<Chain> chain;
    std::string why_no_chain;
    /// The tags of all its tensors, and the elements of its input, its output and perhaps its weights.
    std::vector<std::string> tags;
    std::vector<int64_t> elements;
    /// By whether its images are channels-first.
    std::array<std::optional<Inventory::Slot>, 2> slots;
  };
  struct Reorder {
    Call* call;
    double microseconds;
  };

  void read_template(std::string_view names);
  void read_call(const std::vector<std::string_view>& fields, size_t operation);
  Call described_call(const std::array<std::string_view, kFields>& fields) const;
  Inventory::Slot slot_of(Call& call, bool is_channels_first);
  void take(Call& call, double microseconds);
  void settle(const Reorder& reorder);

  Inventory& inventory_;
  /// Each field's place, counted from the operation's.
  std::array<ptrdiff_t, kFields> places_{};
  ptrdiff_t last_place_ = 0;
  std::unordered_map<std::string, Call> calls_;

  /// Those since the last other call. Only the next one tells whom they served.
  std::deque<Reorder> reorders_;
  const Call* last_call_ = nullptr;
  Inventory::Slot last_slot_ = 0;
  double absorbed_ = 0;
  int64_t executions_ = 0;
};

}  // namespace tbench::capture
