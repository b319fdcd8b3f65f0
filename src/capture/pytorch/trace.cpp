#include "capture/pytorch/trace.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "capture/pytorch/operators.hpp"

namespace tbench::capture {
namespace {

constexpr int kDeepestValue = 32;

/// What is known of all calls of an operator with the same arguments.
struct Call {
  Inventory::Slot slot = 0;
  std::string op, dtype;  ///< of its case
};

struct Event {
  double start = 0;  ///< microseconds
  double duration = 0;
  int64_t id = -1;  ///< by which a GPU's kernels name the operator that launched them
  const Call* call = nullptr;

  /// Goes by the middle of the later event, since the ends are rounded.
  bool holds(const Event& later) const { return later.start + later.duration / 2 < start + duration; }
};

/// 0 unless it is a sane time or id.
double number_at(const Json& object, std::string_view key) {
  const auto found = object.find(key);
  return found != object.end() && found->is_number() && *found >= 0 && *found < 1e18 ? found->get<double>() : 0;
}

std::string text_at(const Json& object, std::string_view key) {
  const auto found = object.find(key);
  return found == object.end() ? "" : found->is_string() ? found->get<std::string>() : json_text(*found);
}

class Trace {
 public:
  explicit Trace(Inventory& inventory) : inventory_(inventory) {}

  void take(const Json& event) {
    if (text_at(event, "ph") != "X") return;
    static const Json kNoArguments = Json::object();
    const Json& arguments = event.contains("args") && event["args"].is_object() ? event["args"] : kNoArguments;
    const auto id = static_cast<int64_t>(number_at(arguments, "External id"));
    const std::string category = lower_case(text_at(event, "cat"));
    if (category == "kernel") kernel_times_[id] += number_at(event, "dur");
    if (category != "cpu_op" && category != "operator") return;
    has_shapes_ |= arguments.contains("Input Dims");
    threads_[text_at(event, "pid") + " " + text_at(event, "tid")].push_back(
        {number_at(event, "ts"), number_at(event, "dur"), id > 0 ? id : -1,
         &call_of(text_at(event, "name"), arguments)});
  }

  void finish() {
    if (threads_.empty()) throw UsageError("the trace has no operator of PyTorch. Profile with ProfilerActivity.CPU");
    if (!has_shapes_) throw UsageError("the trace has no shapes. Profile again with record_shapes=True");
    on_gpu_ = !kernel_times_.empty();
    for (auto& [thread, events] : threads_) add_thread(events);
    if (!on_gpu_) return;
    inventory_.remark("The recorded time is that of the GPU's kernels. Run the suite with --device cuda.");
    for (const auto& [id, time] : kernel_times_)
      inventory_.add(inventory_.slot_for_omission("other kernels", "no operator launched them"), 1, time);
  }

 private:
  const Call& call_of(const std::string& name, const Json& arguments) {
    std::string key = name;
    for (const std::string_view list : kRecordedLists) key += text_at(arguments, list);
    if (const auto known = calls_.find(key); known != calls_.end()) return known->second;
    Json keys;
    try {
      keys = case_of_operator(name, arguments);
    } catch (const Error& error) {
      return calls_[key] = {inventory_.slot_for_omission(name, error.what())};
    }
    if (name == "aten::cat") inventory_.remark("The profiler records no dtype for `cat`, so its cases are in f32.");
    if (name == "aten::gelu") inventory_.remark("The profiler does not record whether a `gelu` is the one with tanh.");
    return calls_[key] = {inventory_.slot_for(keys, name), keys.value("op", name), keys.value("dtype", "f32")};
  }

  /// Under autocast an operator casts its arguments and calls itself again, and only that call shows the real dtype.
  void pass_over_casting_operators(std::vector<Event>& events) {
    constexpr size_t kMostEventsOfCasts = 200;
    for (size_t outer = 0; outer < events.size(); ++outer) {
      const Call& call = *events[outer].call;
      const size_t end = call.op.empty() ? 0 : std::min(events.size(), outer + kMostEventsOfCasts);
      for (size_t inner = outer + 1; inner < end && events[outer].holds(events[inner]); ++inner) {
        if (events[inner].call->op == call.op && events[inner].call->dtype != call.dtype) events[outer].call = &outer_;
      }
    }
  }

  /// An operator that has not ended yet. One with a case takes the time of all inside it, and any other only its own.
  struct OpenEvent {
    const Event* event;
    double time;
    bool holds_a_case = false;
  };

  void add_thread(std::vector<Event>& events) {
    std::ranges::stable_sort(events, {}, [](const Event& event) { return std::pair(event.start, -event.duration); });
    pass_over_casting_operators(events);
    std::vector<OpenEvent> open;
    for (const Event& event : events) {
      while (!open.empty() && !open.back().event->holds(event)) close_last(open);
      const auto kernels = kernel_times_.extract(event.id);
      const double on_device = kernels ? kernels.mapped() : 0;
      if (!open.empty() && inventory_.is_case(open.back().event->call->slot)) {
        open.back().time += on_device;
        continue;
      }
      if (!open.empty() && !on_gpu_) open.back().time -= event.duration;
      open.push_back({&event, on_gpu_ ? on_device : event.duration});
    }
    while (!open.empty()) close_last(open);
  }

  void close_last(std::vector<OpenEvent>& open) {
    const OpenEvent last = open.back();
    open.pop_back();
    const bool is_case = inventory_.is_case(last.event->call->slot);
    if (!open.empty()) open.back().holds_a_case |= is_case || last.holds_a_case;
    if (!is_case && last.time <= 0) return;
    inventory_.add(last.holds_a_case ? outer_.slot : last.event->call->slot, 1, last.time);
  }

  Inventory& inventory_;
  const Call outer_{inventory_.slot_for_omission("outer operators", "their time around the calls that count")};
  std::unordered_map<std::string, Call> calls_;
  std::map<std::string, std::vector<Event>> threads_;
  std::map<int64_t, double> kernel_times_;
  bool has_shapes_ = false;
  bool on_gpu_ = false;
};

}  // namespace

bool looks_like_trace(std::string_view start) {
  static const RE2 kOpening(
      R"re(^\s*(\{\s*"(?s:.*?)(traceEvents|schemaVersion|deviceProperties)"|\[\s*\{(?s:.*?)"ph"))re", RE2::Latin1);
  return RE2::PartialMatch(start, kOpening);
}

void read_trace(std::istream& stream, Inventory& inventory) {
  Trace trace(inventory);
  int event_depth = 2;  // 1 where the file is a bare list of events
  const auto keeps = [&](int depth, Json::parse_event_t event, Json& value) {
    if (depth > kDeepestValue) throw UsageError("it is nested more deeply than any trace");
    if (depth == 0 && event == Json::parse_event_t::array_start) event_depth = 1;
    if (depth != event_depth || event != Json::parse_event_t::object_end) return true;
    trace.take(value);
    return false;
  };
  try {
    const Json without_events = Json::parse(stream, keeps);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    if (stream.eof()) throw UsageError("the trace is cut short. Export it again, and let the program end");
    throw UsageError("the trace is not valid JSON: {:.200}", message.substr(message.find("] ") + 2));
  }
  trace.finish();
}

}  // namespace tbench::capture
