// Protobuf's parser would copy every weight, so this walks the three levels above them, and hands it all the rest.
#include "onnx/wire_format.hpp"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>
#include <onnx/onnx_pb.h>

#include <climits>
#include <functional>

#include "base/error.hpp"
#include "base/mapped_file.hpp"

namespace tbench::onnx {
namespace {

/// Smaller tensors stay in the parsed model, where ONNX's shape inference can read them.
constexpr size_t kSmallestMappedBytes = 1024;

void refuse_other_formats(std::string_view bytes) {
  constexpr std::pair<std::string_view, std::string_view> kOthers[] = {
      {kLfsPointerStart, "a Git LFS pointer; fetch the model itself with `git lfs pull`"},
      {"PK\3\4", "a zip archive, such as a PyTorch checkpoint; unpack it, or export the model with torch.onnx.export"},
      {"\x80\2", "a Python pickle; export the model with torch.onnx.export"},
      {"\x1f\x8b", "compressed with gzip; unpack it"},
      {"GGUF", "a GGUF file, and no ONNX model"},
      {"<!", "a web page, and no ONNX model; download the file itself"},
      {"<html", "a web page, and no ONNX model; download the file itself"},
  };
  for (const auto& [start, what] : kOthers) {
    if (bytes.starts_with(start)) throw UsageError("it is {}", what);
  }
  if (bytes.size() >= 8 && bytes.substr(4, 4) == "ORTM")
    throw UsageError("it is in ONNX Runtime's own format; use the .onnx file that it was made from");
  if (bytes.size() > INT_MAX) throw UsageError("it is past ONNX's limit of 2 GB; save its weights as external data");
}

[[noreturn]] void refuse_as_damaged() { throw UsageError("it is no ONNX model, or a damaged one"); }

/// Merges `bytes` into `message`, apart from each field `number`, whose content goes to `take`.
void merge_all_but(int number, std::string_view bytes, google::protobuf::MessageLite& message,
                   const std::function<void(std::string_view)>& take) {
  using Wire = google::protobuf::internal::WireFormatLite;
  google::protobuf::io::CodedInputStream input(reinterpret_cast<const uint8_t*>(bytes.data()), std::ssize(bytes));
  size_t merged = 0;
  const auto merge_up_to = [&](size_t end) {
    if (!message.MergeFromString(bytes.substr(merged, end - merged))) refuse_as_damaged();
  };
  for (size_t start = 0; start < bytes.size(); start = input.CurrentPosition()) {
    const uint32_t tag = input.ReadTag();
    if (tag != Wire::MakeTag(number, Wire::WIRETYPE_LENGTH_DELIMITED)) {
      if (!Wire::SkipField(&input, tag)) refuse_as_damaged();
      continue;
    }
    uint64_t length = 0;
    if (!input.ReadVarint64(&length)) refuse_as_damaged();
    const std::string_view rest = bytes.substr(input.CurrentPosition());
    if (length > rest.size() || !input.Skip(static_cast<int>(length)))
      throw UsageError("it is cut off: at least {} bytes are missing", length - rest.size());
    merge_up_to(start);
    take(rest.substr(0, length));
    merged = input.CurrentPosition();
  }
  merge_up_to(bytes.size());
}

}  // namespace

std::map<const ::onnx::TensorProto*, std::string_view> parse_without_weights(std::string_view bytes,
                                                                             ::onnx::ModelProto& model) {
  refuse_other_formats(bytes);
  std::map<const ::onnx::TensorProto*, std::string_view> weights;
  const auto take_initializer = [&](std::string_view field) {
    ::onnx::TensorProto& tensor = *model.mutable_graph()->add_initializer();
    merge_all_but(::onnx::TensorProto::kRawDataFieldNumber, field, tensor, [&](std::string_view data) {
      if (data.size() < kSmallestMappedBytes) return tensor.set_raw_data(data.data(), data.size());
      weights[&tensor] = data;
    });
  };
  merge_all_but(::onnx::ModelProto::kGraphFieldNumber, bytes, model, [&](std::string_view graph) {
    merge_all_but(::onnx::GraphProto::kInitializerFieldNumber, graph, *model.mutable_graph(), take_initializer);
  });
  if (!model.has_ir_version()) refuse_as_damaged();
  if (!model.has_graph()) throw UsageError("it has no graph, so it is cut off or no ONNX model");
  if (model.opset_import().empty()) throw UsageError("it names no opset, so it is cut off or older than ONNX 1.0");
  if (model.graph().output().empty()) throw UsageError("its graph has no output");
  return weights;
}

}  // namespace tbench::onnx
