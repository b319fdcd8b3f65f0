#include "base/npy.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>

#include "base/dtype.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace tbench {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "\x93NUMPY";

struct Half {
  uint16_t bits;
  explicit operator double() const { return traits_of(DType::f16).load(&bits); }
};

template <class Stored, bool kBigEndian>
double convert(const char* element) {
  std::array<char, sizeof(Stored)> bytes{};
  std::memcpy(bytes.data(), element, bytes.size());
  if (kBigEndian) std::ranges::reverse(bytes);
  return static_cast<double>(std::bit_cast<Stored>(bytes));
}

struct ElementType {
  std::string_view code;
  int size;
  double (*little)(const char*);
  double (*big)(const char*);
};

template <class Stored>
constexpr ElementType type_of(std::string_view code) {
  return {code, sizeof(Stored), convert<Stored, false>, convert<Stored, true>};
}

constexpr ElementType kTypes[] = {
    type_of<uint8_t>("b1"),  type_of<int8_t>("i1"),  type_of<int16_t>("i2"),  type_of<int32_t>("i4"),
    type_of<int64_t>("i8"),  type_of<uint8_t>("u1"), type_of<uint16_t>("u2"), type_of<uint32_t>("u4"),
    type_of<uint64_t>("u8"), type_of<Half>("f2"),    type_of<float>("f4"),    type_of<double>("f8"),
};

/// The rest of the header, a Python dictionary, from the value of `key` on.
std::string_view value_of(std::string_view header, std::string_view key) {
  const size_t colon = header.find(':', header.find(key));
  if (colon == std::string_view::npos) throw UsageError("its header has no '{}'; save it again with numpy.save", key);
  return trimmed(header.substr(colon + 1));
}

/// For a type that cannot be read, by NumPy's letter for its kind.
std::string_view cause_for(std::string_view code) {
  if (code.starts_with('O')) return "holds Python objects, such as a dict or a ragged list; save one array of numbers";
  if (code.starts_with('U') || code.starts_with('S')) return "is text; save numbers, and a class as its index";
  if (code.starts_with('c')) return "is complex; save its real part";
  if (code.starts_with('V')) return "is an add-on type, such as bfloat16; convert it with astype('float32')";
  return "is not a boolean, an integer or a float of 16, 32 or 64 bits; convert it with astype('float32')";
}

void read_type(std::string_view header, NpyArray& array) {
  std::string_view text = value_of(header, "descr");
  if (!text.starts_with('\'') && !text.starts_with('"'))
    throw UsageError("it holds records, not numbers; save one field");
  text = text.substr(1, text.find(text[0], 1) - 1);
  const std::string_view code = text.substr(std::min(text.find_first_not_of("<>|="), text.size()));
  const auto* type = std::ranges::find(kTypes, code, &ElementType::code);
  if (type == std::end(kTypes)) {
    throw UsageError("its dtype {:?} {}", text.substr(0, 20), cause_for(code));
  }
  array.element_size = type->size;
  array.native_code = text.starts_with('>') ? "" : type->code;
  array.convert = text.starts_with('>') ? type->big : type->little;
}

Shape read_shape(std::string_view header) {
  std::string_view text = value_of(header, "shape");
  const size_t end = text.find(')');
  if (!text.starts_with('(') || end == std::string_view::npos) throw UsageError("its header's shape is damaged");
  text = text.substr(1, end - 1);
  Shape shape;
  // Python 2 on Windows ended each size with L.
  for (size_t at = 0; (at = text.find_first_not_of(", L", at)) != std::string_view::npos;) {
    int64_t size = 0;
    const auto [next, error] = std::from_chars(text.data() + at, text.data() + text.size(), size);
    if (error != std::errc{} || size < 0) throw UsageError("its header's shape is damaged");
    if (size == 0) throw UsageError("its array is empty");
    shape.push_back(size);
    at = next - text.data();
  }
  return shape.empty() ? Shape{1} : shape;
}

/// The first bytes of what people bring in its place.
constexpr std::pair<std::string_view, std::string_view> kOtherFormats[] = {
    {"PK", "a zip archive (.npz or .pt); save one array with numpy.save"},
    {kLfsPointerStart, "a Git LFS pointer; run `git lfs pull`"},
    {"\x1F\x8B", "compressed with gzip; unpack it"},
    {"\xFD"
     "7zXZ",
     "compressed with xz; unpack it"},
    {"\x28\xB5\x2F\xFD", "compressed with zstd; unpack it"},
    {"\x89HDF", "an HDF5 file; save one array with numpy.save"},
    {"\x80\x02", "a pickle; save one array with numpy.save"},
    {"\x80\x04", "a pickle; save one array with numpy.save"},
    {"\x80\x05", "a pickle; save one array with numpy.save"},
};

/// Removes everything before the data from `bytes`.
std::string_view take_header(std::string_view& bytes) {
  for (const auto& [start, format] : kOtherFormats) {
    if (bytes.starts_with(start)) throw UsageError("it is {}", format);
  }
  if (!kMagic.starts_with(bytes.substr(0, kMagic.size())))
    throw UsageError("it is not a .npy file; save it with numpy.save");
  if (bytes.size() < 12) throw UsageError("it is cut off inside its header");
  const int version = static_cast<unsigned char>(bytes[6]);
  if (version < 1 || version > 3) throw UsageError("it has the unknown format version {}", version);
  const size_t start = version == 1 ? 10 : 12;
  uint32_t length = 0;
  std::memcpy(&length, &bytes[8], start - 8);
  if (bytes.size() < start + length) throw UsageError("it is cut off inside its header");
  const std::string_view header = bytes.substr(start, length);
  // The header's newline has grown by a byte, so every element would be read from the wrong place.
  if (header.ends_with('\r')) throw UsageError("its line ends were converted, as if it were text; copy it as binary");
  bytes.remove_prefix(start + length);
  return header;
}

}  // namespace

NpyArray parse_npy(std::string_view bytes) {
  const std::string_view header = take_header(bytes);
  NpyArray array{.data = bytes};
  read_type(header, array);  // first, since a record may have a field named shape
  array.shape = read_shape(header);
  const int64_t needed = element_count(array.shape) * array.element_size;
  if (std::ssize(bytes) < needed) {
    throw UsageError("it is cut off: {} needs {} bytes of data, and there are {}", shape_text(array.shape), needed,
                     bytes.size());
  }
  array.strides = row_major_strides(array.shape);
  if (value_of(header, "fortran_order").starts_with("True")) {
    array.strides = row_major_strides({array.shape.rbegin(), array.shape.rend()});
    std::ranges::reverse(array.strides);
  }
  return array;
}

MappedNpy::MappedNpy(const std::filesystem::path& path) try : file_(path), array_(parse_npy(file_.bytes())) {
} catch (const UsageError& error) {
  throw UsageError("cannot read {}: {}", path.string(), error.what());
}

HostTensor tensor_of_npy_type(std::string_view code, Shape shape, const void* data) {
  const auto* type = std::ranges::find(kTypes, code, &ElementType::code);
  if (type == std::end(kTypes)) throw Error("a tensor of the type {:?} does not hold real numbers", code);
  const auto own = std::ranges::find(all_dtypes(), code, &DTypeTraits::npy_code);
  const DType nearest = code.starts_with('f') ? DType::f32 : DType::i64;
  HostTensor tensor(own != all_dtypes().end() ? own->dtype : nearest, shape.empty() ? Shape{1} : std::move(shape));
  const auto* elements = static_cast<const char*>(data);
  if (own != all_dtypes().end()) {
    std::copy_n(elements, tensor.bytes().size(), reinterpret_cast<char*>(tensor.bytes().data()));
    return tensor;
  }
  for (int64_t index = 0; index < tensor.elements(); ++index)
    tensor.set(index, type->little(elements + index * type->size));
  return tensor;
}

void write_npy(const std::filesystem::path& path, const HostTensor& tensor) {
  const HostTensor saved = is_half(tensor.dtype()) ? HostTensor(DType::f32, tensor.shape(), tensor.floats()) : tensor;
  std::string header = fmt::format("{{'descr': '<{}', 'fortran_order': False, 'shape': ({},), }}",
                                   traits_of(saved.dtype()).npy_code, fmt::join(saved.shape(), ", "));
  header.append(63 - (10 + header.size()) % 64, ' ').push_back('\n');  // the data starts at a multiple of 64
  std::string file(kMagic);
  file += {1, 0, static_cast<char>(header.size() & 0xff), static_cast<char>(header.size() >> 8)};
  file.append(header).append(reinterpret_cast<const char*>(saved.bytes().data()), saved.bytes().size());
  write_file(path, file);
}

}  // namespace tbench
