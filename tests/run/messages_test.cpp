#include "run/messages.hpp"

#include <catch2/catch_test_macros.hpp>
#include <optional>
#include <string>

using namespace tbench;

TEST_CASE("a message is found behind whatever a login prints, once it is whole") {
  std::string received = "Welcome, root@tbench (rack 4)\nno line break@tbench {\"reply\":1}\n@tbench {\"reply\"";
  CHECK(take_message(received) == R"({"reply":1})");
  CHECK(take_message(received) == std::nullopt);
  received += ":2}\n";
  CHECK(take_message(received) == R"({"reply":2})");
}
