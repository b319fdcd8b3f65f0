#include "run/messages.hpp"

#include "base/descriptor.hpp"
#include "base/json_fields.hpp"

namespace tbench {
namespace {

constexpr std::string_view kMarker = "@tbench ";

}  // namespace

bool send_message(int descriptor, const Json& message) {
  return write_all(descriptor, std::string(kMarker) + json_text(message) + "\n");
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
