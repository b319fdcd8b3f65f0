#include "results/history/skim.hpp"

#include <algorithm>
#include <cstring>

namespace tbench {
namespace {

constexpr std::string_view kKeysOfATrend[] = {"id",      "name",     "status",          "unit",     "better",
                                              "average", "values",   "method",          "evidence", "sampling_error",
                                              "host",    "cpu_time", "tenth_percentile"};
constexpr std::string_view kKeysOfNoise[] = {"contention",  "lost",         "unseen",       "clock",
                                             "memory_pass", "memory_share", "others_on_gpu"};

class Skimmer {
 public:
  Skimmer(const std::string& text, std::optional<size_t> whole_case) : text_(text), whole_case_(whole_case) {}

  std::optional<std::string> document() && {
    bool has_cases = false;
    copy_members([&](std::string_view key) {
      if (key != "cases") return key == "baseline" ? drop() : copy();
      has_cases = true;
      size_t number = 0;
      return copy_items([&] { return !whole_case_ || number++ == *whole_case_ ? copy_case() : drop(); });
    });
    return has_cases && is_sound_ && peek() == '\0' ? std::optional(std::move(out_)) : std::nullopt;
  }

 private:
  // Each of these consumes one value, and says whether it wrote any.

  bool copy_case() {
    return copy_members([&](std::string_view key) {
      if (whole_case_) return key == "samples" ? drop() : copy();
      if (std::ranges::find(kKeysOfATrend, key) == std::end(kKeysOfATrend)) return drop();
      return key == "evidence" ? copy_items([&] { return copy_evidence(); }) : copy();
    });
  }

  bool copy_evidence() {
    return copy_members([&](std::string_view key) {
      const std::string_view text = value();
      if (text == "null" || text == "0.0" || std::ranges::find(kKeysOfNoise, key) == std::end(kKeysOfNoise))
        return false;
      out_ += text;
      return true;
    });
  }

  bool copy() {
    out_ += value();
    return true;
  }

  bool drop() {
    value();
    return false;
  }

  bool copy_members(auto&& copy_member) {
    return copy_entries('{', '}', [&] {
      const std::string_view key = value();
      is_sound_ = is_sound_ && key.size() >= 2 && take(':');
      if (!is_sound_) return false;
      out_.append(key) += ':';
      return copy_member(key.substr(1, key.size() - 2));
    });
  }

  bool copy_items(auto&& copy_item) { return copy_entries('[', ']', copy_item); }

  bool copy_entries(char open, char close, auto&& copy_entry) {
    is_sound_ = is_sound_ && take(open);
    out_ += open;
    for (bool is_first = true; is_sound_ && !take(close); is_first = false) {
      is_sound_ = is_first || take(',');
      const size_t before = out_.size();
      if (out_.back() != open) out_ += ',';
      if (!copy_entry()) out_.resize(before);
    }
    out_ += close;
    return true;
  }

  char peek() {
    while (at_ < text_.size() && static_cast<unsigned char>(text_[at_]) <= ' ') ++at_;
    return at_ < text_.size() ? text_[at_] : '\0';
  }

  bool take(char wanted) {
    const bool is_next = peek() == wanted;
    at_ += is_next;
    return is_next;
  }

  std::string_view value() {
    const char first = peek();
    const size_t start = at_, size = text_.size();
    size_t at = start;
    if (first != '"' && first != '[' && first != '{') {
      while (at < size && text_[at] > ' ' && text_[at] != ',' && text_[at] != '}' && text_[at] != ']') ++at;
    } else {
      int depth = 0;
      do {
        at += std::strcspn(text_.data() + at, "\"[]{}");
        if (at < size && text_[at] == '"') {
          for (++at; at < size && text_[at] != '"'; ++at) at += text_[at] == '\\';
        } else if (at < size) {
          depth += text_[at] == '[' || text_[at] == '{' ? 1 : -1;
        }
      } while (++at < size && depth > 0);
    }
    is_sound_ = is_sound_ && at > start && at < size;
    at_ = std::min(at, size);
    return text_.substr(start, at_ - start);
  }

  std::string_view text_;  ///< a zero byte follows it
  std::optional<size_t> whole_case_;
  size_t at_ = 0;
  bool is_sound_ = true;
  std::string out_;
};

}  // namespace

std::optional<std::string> skimmed_results(const std::string& text, std::optional<size_t> whole_case) {
  return Skimmer(text, whole_case).document();
}

}  // namespace tbench
