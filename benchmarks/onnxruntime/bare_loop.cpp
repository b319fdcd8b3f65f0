// onnxruntime_bare_loop MODEL FOLDER THREADS SECONDS
// The loop that a user would write, on the inputs that `--save-tensors` left in FOLDER. Prints the median microseconds
// of a call.

#include <fmt/format.h>
#include <onnxruntime_cxx_api.h>

#include <algorithm>
#include <chrono>

#include "base/npy.hpp"

namespace {

std::vector<double> time_calls(double seconds, auto&& call) {
  using Clock = std::chrono::steady_clock;
  std::vector<double> microseconds;
  const Clock::time_point first = Clock::now();
  while (Clock::now() - first < std::chrono::duration<double>(seconds)) {
    const Clock::time_point start = Clock::now();
    call();
    microseconds.push_back(std::chrono::duration<double, std::micro>(Clock::now() - start).count());
  }
  return microseconds;
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 5) throw std::runtime_error("usage: onnxruntime_bare_loop MODEL FOLDER THREADS SECONDS");
  const Ort::Env environment;
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(std::stoi(arguments[3]));
  Ort::Session session(environment, arguments[1], options);

  const auto pointers_to = [](const std::vector<std::string>& texts) {
    std::vector<const char*> pointers(texts.size());
    std::ranges::transform(texts, pointers.begin(), &std::string::c_str);
    return pointers;
  };
  const std::vector<std::string> input_texts = session.GetInputNames(), output_texts = session.GetOutputNames();
  const std::vector<const char*> input_names = pointers_to(input_texts), output_names = pointers_to(output_texts);
  std::vector<Ort::Value> inputs;
  for (size_t index = 0; index < input_names.size(); ++index) {
    const tbench::MappedNpy file(fmt::format("{}/in{}.npy", arguments[2], index));
    const tbench::NpyArray& array = file.array();
    const auto type = session.GetInputTypeInfo(index).GetTensorTypeAndShapeInfo().GetElementType();
    inputs.push_back(
        Ort::Value::CreateTensor(Ort::AllocatorWithDefaultOptions(), array.shape.data(), array.shape.size(), type));
    std::ranges::copy(array.data, static_cast<char*>(inputs.back().GetTensorMutableRawData()));
  }

  const auto call = [&] {
    session.Run(Ort::RunOptions(nullptr), input_names.data(), inputs.data(), inputs.size(), output_names.data(),
                output_names.size());
  };
  time_calls(0.2, call);
  std::vector<double> times = time_calls(std::stod(arguments[4]), call);
  std::ranges::sort(times);
  fmt::print("{}\n", times[times.size() / 2]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
