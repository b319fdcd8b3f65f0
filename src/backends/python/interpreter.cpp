#include "backends/python/interpreter.hpp"

#include "base/error.hpp"
#include "base/json.hpp"

namespace tbench::python {
namespace {

Interpreter& adopted() {
  static Interpreter one;
  return one;
}

}  // namespace

void adopt(Interpreter interpreter) { adopted() = std::move(interpreter); }

bool is_in_interpreter() { return adopted().ask != nullptr; }

const Interpreter& interpreter() {
  if (!is_in_interpreter()) throw Error("the case needs Python, and its worker was started without");
  return adopted();
}

Json ask(std::string_view request, Json arguments) {
  arguments["request"] = request;
  const char* text = interpreter().ask(json_text(arguments).c_str());
  if (text == nullptr) throw Error("Python did not answer the request '{}'", request);
  Json reply = Json::parse(text);
  if (reply.contains("reply")) return std::move(reply["reply"]);
  if (reply.contains("unsupported")) throw Unsupported("{}", reply["unsupported"].get<std::string>());
  throw Error("{}", reply.value("error", "Python failed, and gave no reason"));
}

double run_calls(int64_t iterations) {
  const double seconds = interpreter().run(iterations);
  return seconds >= 0 ? seconds : ask("failure", {}).get<double>();
}

}  // namespace tbench::python
