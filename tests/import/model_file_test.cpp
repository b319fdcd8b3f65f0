#include "onnx/model_file.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>

#include "base/error.hpp"
#include "onnx/body.hpp"
#include "support/files.hpp"
#include "support/onnx_models.hpp"

namespace tbench::test {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;

constexpr std::string_view kLayer = "g (float[2,32] x, float[32,16] w_a) => (float[2,16] y) { y = MatMul(x, w_a) }";

std::vector<float> weight_in(const fs::path& model) {
  return onnx::main_body(std::make_shared<onnx::ModelFile>(model)).initializers.at(0).values().floats();
}

std::string with_replaced(std::string text, std::string_view old, std::string_view replacement) {
  return text.replace(text.find(old), old.size(), replacement);
}

TEST_CASE("a weight is the same inside the file, beside it, and behind the links of a download cache") {
  const ScratchFolder folder;
  const std::vector<float> inside = weight_in(write_onnx(folder.path() / "inside.onnx", kLayer));
  REQUIRE(inside.size() == 512);
  const fs::path beside = write_onnx(folder.path() / "blobs/m.onnx", kLayer, {.external_data = true});
  CHECK(weight_in(beside) == inside);
  fs::create_directory(folder.path() / "snapshot");
  for (const std::string name : {"m.onnx", "m.onnx.data"})
    fs::create_symlink("../blobs/" + name, folder.path() / "snapshot" / name);
  CHECK(weight_in(folder.path() / "snapshot/m.onnx") == inside);
}

TEST_CASE("a file that is cut off anywhere is refused") {
  const ScratchFolder folder;
  const std::string whole = file_text(write_onnx(folder.path() / "m.onnx", kLayer));
  for (size_t size = 0; size < whole.size(); size += size < 100 || size + 150 > whole.size() ? 1 : 50) {
    INFO(size);
    CHECK_THROWS_AS(onnx::ModelFile(folder.write("cut.onnx", whole.substr(0, size))), UsageError);
  }
  CHECK_THROWS_WITH(onnx::ModelFile(folder.write("cut.onnx", whole.substr(0, 1000))), ContainsSubstring("cut off"));
}

TEST_CASE("a file that is something else is named as that") {
  const ScratchFolder folder;
  const auto open = [&](std::string_view content) { return onnx::ModelFile(folder.write("m.onnx", content)); };
  CHECK_THROWS_WITH(open("version https://git-lfs.example/spec/v1\noid sha256:0\n"), ContainsSubstring("git lfs pull"));
  CHECK_THROWS_WITH(open("PK\3\4 and more"), ContainsSubstring("zip archive"));
  CHECK_THROWS_WITH(open("<!DOCTYPE html>"), ContainsSubstring("web page"));
  CHECK_THROWS_WITH(open("cases:\n  - op: relu\n"), ContainsSubstring("m.onnx: it is no ONNX model"));
}

TEST_CASE("external data must be whole, and in the model's folder") {
  const ScratchFolder folder;
  const fs::path model = write_onnx(folder.path() / "in/m.onnx", kLayer, {.external_data = true});
  const fs::path data = folder.path() / "in/m.onnx.data";
  fs::rename(data, folder.path() / "out.data");
  CHECK_THROWS_WITH(onnx::ModelFile(model), ContainsSubstring("m.onnx.data, which is missing"));
  for (const std::string_view outside : {"../out.data", "/x/out.data"}) {  // as long as the name that they replace
    const fs::path other = folder.write("in/other.onnx", with_replaced(file_text(model), "m.onnx.data", outside));
    CHECK_THROWS_WITH(onnx::ModelFile(other), ContainsSubstring("outside its folder"));
  }
  fs::create_symlink("../out.data", data);
  CHECK_THROWS_WITH(onnx::ModelFile(model), ContainsSubstring("is a link") && ContainsSubstring("outside its folder"));
  fs::remove(data);
  folder.write("in/m.onnx.data", std::string(2047, 'x'));
  CHECK_THROWS_WITH(onnx::ModelFile(model), ContainsSubstring("m.onnx.data is cut off"));
}

}  // namespace
}  // namespace tbench::test
