#include "run/messages.hpp"

#include "base/descriptor.hpp"
#include "base/json_fields.hpp"

namespace tbench {
namespace {

constexpr std::string_view kMarker = "@tbench ";

void change_strings(Json& json, std::string (*change)(std::string_view)) {
  if (json.is_string()) json = change(json.get_ref<const std::string&>());
  if (!json.is_structured()) return;
  for (Json& member : json) change_strings(member, change);
}

/// Each byte as the character of that number, in UTF-8.
std::string bytes_as_characters(std::string_view bytes) {
  std::string text;
  for (const unsigned char byte : bytes) {
    if (byte >= 0x80) text += static_cast<char>(0xC0 | byte >> 6);
    text += static_cast<char>(byte >= 0x80 ? byte & 0xBF : byte);
  }
  return text;
}

std::string characters_as_bytes(std::string_view text) {
  std::string bytes;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto lead = static_cast<unsigned char>(text[i]);
    bytes += static_cast<char>(lead >= 0x80 ? lead << 6 | (text.at(++i) & 0x3F) : lead);
  }
  return bytes;
}

}  // namespace

bool send_message(int descriptor, const Json& message) {
  return write_all(descriptor, std::string(kMarker) + json_text(message) + "\n");
}

bool send_request(int descriptor, Json request) {
  change_strings(request, bytes_as_characters);
  return send_message(descriptor, request);
}

Json parse_request(std::string_view text) {
  Json request = Json::parse(text);
  change_strings(request, characters_as_bytes);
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
