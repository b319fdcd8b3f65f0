#include "run/messages.hpp"

#include "base/descriptor.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace tbench {
namespace {

constexpr std::string_view kMarker = "@tbench ";

void change_strings(Json& json, std::string (*change)(std::string_view)) {
  if (json.is_string()) json = change(json.get_ref<const std::string&>());
  if (!json.is_structured()) return;
  for (Json& member : json) change_strings(member, change);
}

}  // namespace

bool send_message(int descriptor, const Json& message) {
  return write_all(descriptor, std::string(kMarker) + json_text(message) + "\n");
}

bool send_request(int descriptor, Json request) {
  change_strings(request, latin1_to_utf8);
  return send_message(descriptor, request);
}

Json parse_request(std::string_view text) {
  Json request = Json::parse(text);
  change_strings(request, utf8_to_latin1);
  return request;
}

std::optional<std::string> take_message(std::string& received) {
  for (size_t end = received.find('\n'); end != std::string::npos; end = received.find('\n')) {
    const std::string line = received.substr(0, end);
    received.erase(0, end + 1);
    // The marker alone is not enough: a banner may greet "root@tbench ".
    const size_t start = line.find(std::string(kMarker) + "{\"");
    if (start != std::string::npos) return line.substr(start + kMarker.size());
  }
  return std::nullopt;
}

}  // namespace tbench
