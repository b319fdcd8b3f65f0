#include "results/json_document.hpp"

#include <algorithm>
#include <vector>

#include "base/error.hpp"
#include "base/json_fields.hpp"

namespace tbench {
namespace {

/// Copying a value recurses, and would overflow the stack on one that is nested without end.
constexpr size_t kMostLevels = 100;

/// Receives the parser's events. The library's own builder copies all of an object's values each time that it grows.
class Builder {
 public:
  Builder(std::string_view text, std::string_view origin) : text_(text), origin_(origin) {}

  Json document() && { return std::move(document_); }

  bool null() { return add(nullptr); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(int64_t value) { return add(value); }
  bool number_unsigned(uint64_t value) { return add(value); }
  bool number_float(double value, const std::string& /*spelling*/) { return add(value); }
  bool string(const std::string& value) { return add(value); }
  static bool binary(const Json::binary_t& /*never in text*/) { return false; }

  bool start_object(size_t /*size*/) { return open(Json::value_t::object); }
  bool start_array(size_t /*size*/) { return open(Json::value_t::array); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool key(const std::string& name) {
    open_.back().key = name;
    return true;
  }

  bool parse_error(size_t position, const std::string& /*token*/, const Json::exception& error) const {
    constexpr int kNumberOverflow = 406;
    if (error.id == kNumberOverflow) throw UsageError("{} is damaged: a number in it is too large", origin_);
    if (position > text_.size()) {
      throw UsageError("{} is cut short: it ends in the middle of its JSON. Copy it again, or run the suite again",
                       origin_);
    }
    const std::string_view read = text_.substr(0, position - 1);
    const auto line = 1 + std::ranges::count(read, '\n');
    if (text_.find("\"tbench-results\"") == text_.npos) {
      throw UsageError("{}:{}: this is not JSON, so it is no results file. `tbench run SUITE --json FILE` writes one",
                       origin_, line);
    }
    constexpr size_t kAround = 20;
    throw UsageError(
        "{}:{}: these results are not valid JSON near {:?}. JSON has no NaN, Infinity, comments or trailing commas, "
        "and no text around it",
        origin_, line, text_.substr(read.size() - std::min(read.size(), kAround), 2 * kAround));
  }

 private:
  struct Container {
    Json value;
    std::string key;  ///< of the member that comes next
  };

  bool add(Json value) {
    if (open_.empty()) {
      document_ = std::move(value);
    } else if (open_.back().value.is_array()) {
      open_.back().value.push_back(std::move(value));
    } else {
      json_detail::put(open_.back().value, open_.back().key, std::move(value));
    }
    return true;
  }

  bool open(Json::value_t type) {
    if (open_.size() == kMostLevels) throw UsageError("{} is nested more deeply than any results file", origin_);
    open_.push_back({Json(type)});
    return true;
  }

  bool close() {
    Json value = std::move(open_.back().value);
    open_.pop_back();
    return add(std::move(value));
  }

  std::string_view text_;
  std::string_view origin_;
  std::vector<Container> open_;
  Json document_;
};

}  // namespace

Json parse_json_document(std::string_view text, std::string_view origin) {
  if (text.find_first_not_of(" \t\r\n") == text.npos) throw UsageError("{} is empty", origin);
  Builder builder(text, origin);
  // As unsigned bytes, so that the linker cannot swap this file's optimised lexer for another file's copy.
  const auto* bytes = reinterpret_cast<const unsigned char*>(text.data());
  Json::sax_parse(bytes, bytes + text.size(), &builder);
  return std::move(builder).document();
}

}  // namespace tbench
