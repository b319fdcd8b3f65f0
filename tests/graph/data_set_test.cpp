#include "workloads/data_set.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/files.hpp"

using namespace tbench;
using Catch::Matchers::ContainsSubstring;
using Floats = std::vector<float>;

namespace {

std::string npy(std::string_view type, std::string_view shape, std::string_view data, bool fortran = false,
                char version = 1) {
  const std::string header =
      fmt::format("{{'descr': {}, 'fortran_order': {}, 'shape': ({}), }}\n", type, fortran ? "True" : "False", shape);
  const std::string length = static_cast<char>(header.size()) + std::string(version == 1 ? 1 : 3, '\0');
  return std::string("\x93NUMPY") + version + '\0' + length + header + std::string(data);
}

template <class T>
std::string bytes_of(std::vector<T> values, bool big_endian = false) {
  std::string bytes(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
  for (size_t at = 0; big_endian && at < bytes.size(); at += sizeof(T))
    std::reverse(&bytes[at], &bytes[at] + sizeof(T));
  return bytes;
}

Floats batch_of(const std::string& content, const Shape& shape, int64_t batch = 0, bool channels_last = false) {
  const test::ScratchFolder folder;
  return DataSet(folder.write("x.npy", content), channels_last, {"x", shape, DType::f32, Role::input})
      .batch(batch)
      .floats();
}

}  // namespace

TEST_CASE("every usual dtype, byte order and memory order reads alike") {
  const Floats expected{1, 2, 3, 4, 5, 6};
  for (const std::string& file : {
           npy("'<f4'", "2, 3", bytes_of<float>({1, 2, 3, 4, 5, 6})),
           npy("'<f4'", "2, 3", bytes_of<float>({1, 2, 3, 4, 5, 6}), false, 2),
           npy("'<f4'", "2, 3", bytes_of<float>({1, 4, 2, 5, 3, 6}), true, 3),
           npy("'>f8'", "2, 3", bytes_of<double>({1, 2, 3, 4, 5, 6}, true)),
           npy("'<f2'", "2, 3", bytes_of<uint16_t>({0x3c00, 0x4000, 0x4200, 0x4400, 0x4500, 0x4600})),
           npy("'|u1'", "2L, 3L", bytes_of<uint8_t>({1, 2, 3, 4, 5, 6})),
           npy("'>i2'", "2, 3", bytes_of<int16_t>({1, 4, 2, 5, 3, 6}, true), true),
           npy("\"<i8\"", "1, 2, 3", bytes_of<int64_t>({1, 2, 3, 4, 5, 6})),
       }) {
    CHECK(batch_of(file, {2, 3}) == expected);
  }
  CHECK(batch_of(npy("'|i1'", "2,", bytes_of<int8_t>({-1, 7})), {2}) == Floats{-1, 7});
}

TEST_CASE("batches walk through the file and wrap around") {
  const std::string file = npy("'|u1'", "5, 1", bytes_of<uint8_t>({0, 1, 2, 3, 4}));
  CHECK(batch_of(file, {2, 1}, 1) == Floats{2, 3});
  CHECK(batch_of(file, {2, 1}, 2) == Floats{4, 0});
  CHECK(batch_of(npy("'|u1'", "1, 1, 2, 3", bytes_of<uint8_t>({1, 2, 3, 4, 5, 6})), {1, 3, 1, 2}, 0, true) ==
        Floats{1, 4, 2, 5, 3, 6});
}

TEST_CASE("what is written reads back") {
  const test::ScratchFolder folder;
  write_npy(folder.path() / "y.npy", HostTensor(DType::f32, {3}, Floats{0.5, -2, 1e-3}));
  CHECK(batch_of(test::file_text(folder.path() / "y.npy"), {3}) == Floats{0.5, -2, 1e-3});
}

TEST_CASE("a weight's file is used where it lies, unless it must be converted") {
  const test::ScratchFolder folder;
  write_npy(folder.path() / "w.npy", HostTensor(DType::f32, {2, 2}, Floats{1, 2, 3, 4}));
  for (const DType dtype : {DType::f32, DType::bf16}) {
    const DataSet file(folder.path() / "w.npy", false, {"weight", {2, 2}, dtype, Role::weight});
    const HostTensor one = file.batch(0), another = file.batch(1);
    CHECK(one.dtype() == dtype);
    CHECK(one.floats() == Floats{1, 2, 3, 4});
    CHECK((one.bytes().data() == another.bytes().data()) == (dtype == DType::f32));
  }
}

TEST_CASE("a file that cannot be used says why") {
  const std::string good = npy("'<f4'", "2, 3", std::string(24, '\0'));
  const std::pair<std::string, const char*> rows[] = {
      {good.substr(0, good.size() - 1), "cut off: 2x3 needs 24 bytes of data, and there are 23"},
      {good.substr(0, 20), "cut off inside its header"},
      {"", "it is empty"},
      {"PK\x03\x04 and so on", ".npz"},
      {"1,2,3\n4,5,6\n7,8,9\n", "not a .npy file"},
      {"\x1F\x8B\x08", "gzip"},
      {"\x80\x04\x95", "pickle"},
      {std::string(good).insert(good.find('\n'), "\r"), "line ends were converted"},
      {npy("'|O'", "2, 3", ""), "Python objects"},
      {npy("'<V2'", "2, 3", ""), "bfloat16"},
      {npy("'<c8'", "2, 3", ""), "complex"},
      {npy("'<f16'", "2, 3", ""), "astype"},
      {npy("'<f4'", "6,", std::string(24, '\0')), "too few axes"},
      {npy("[('shape', '<f4')]", "2, 3", ""), "records"},
      {npy("'<f4'", "0, 3", ""), "array is empty"},
      {npy("'<f4'", "99999999999, 99999999999", ""), "2^56"},
      {npy("'<f4'", "3, 2", std::string(24, '\0')), "holds 3x2, which does not fit the 2x3 of 'x'"},
      {npy("'<f4'", "1, 3", std::string(24, '\0')), "does not fit"},
  };
  for (const auto& [content, message] : rows) CHECK_THROWS_WITH(batch_of(content, {2, 3}), ContainsSubstring(message));
  CHECK_THROWS_WITH(batch_of(npy("'|u1'", "1, 2, 2, 3", std::string(12, '\0')), {1, 3, 2, 2}),
                    ContainsSubstring("layout: nhwc"));

  const test::ScratchFolder folder;
  const DataSet labels(folder.write("l.npy", npy("'|u1'", "2,", "\x01\x0a")), false,
                       {"labels", {2}, DType::i32, Role::input, {0, 9}, Content::labels});
  CHECK_THROWS_WITH(labels.batch(0), ContainsSubstring("the label 10, and the classes are 0 to 9"));
}
