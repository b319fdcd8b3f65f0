#include <algorithm>
#include <ranges>

#include "workloads/import/call.hpp"

namespace tbench::onnx {
namespace {

TermList convert_gemm(Call& call) {
  const auto factor = [&](size_t input, std::string_view attribute) {
    return call.integer(attribute, 0) != 0 ? transposed(call[input]) : call[input];
  };
  const double beta = call.number("beta", 1);
  Term* const product = compute("a * b", {matmul(factor(0, "transA"), factor(1, "transB")), call.number("alpha", 1)});
  if (!call.has(2) || beta == 0) return {product};
  return {compute(beta == 1 ? "a + b" : "a + b * c", {product, call[2], beta})};
}

/// An operand of Einsum, with a letter for each axis. The axes of `...` are the digits, up to 9.
struct Lettered {
  Term* term;
  std::string letters;

  bool has(char letter) const { return letters.find(letter) != std::string::npos; }
  Shape axes_of(std::string_view some) const {
    Shape axes;
    for (const char letter : some) axes.push_back(static_cast<int64_t>(letters.find(letter)));
    return axes;
  }
  Shape sizes_of(std::string_view some) const { return picked(term->shape, axes_of(some)); }
};

std::string with_digits(std::string letters, int64_t dotted_axes) {
  constexpr std::string_view kDigits = "0123456789";
  const size_t dots = letters.find("...");
  if (dots != std::string::npos) letters.replace(dots, 3, kDigits.substr(kDigits.size() - dotted_axes));
  return letters;
}

std::string letters_where(std::string letters, const auto& keeps) {
  std::erase_if(letters, std::not_fn(keeps));
  return letters;
}

/// Sums over the letters that `needed` lacks.
Lettered summed_to(const Lettered& x, const Lettered& needed) {
  const std::string kept = letters_where(x.letters, [&](char letter) { return needed.has(letter); });
  const std::string summed = letters_where(x.letters, [&](char letter) { return !needed.has(letter); });
  return {reshape(reduce(Fold::sum, x.term, x.axes_of(summed)), x.sizes_of(kept)), kept};
}

Lettered contracted(Lettered a, Lettered b, const Lettered& needed) {
  a = summed_to(a, {nullptr, b.letters + needed.letters});
  b = summed_to(b, {nullptr, a.letters + needed.letters});
  const std::string batch = letters_where(a.letters, [&](char letter) { return b.has(letter) && needed.has(letter); });
  const std::string depth = letters_where(a.letters, [&](char letter) { return !needed.has(letter); });
  const std::string rows = letters_where(a.letters, [&](char letter) { return !b.has(letter); });
  const std::string columns = letters_where(b.letters, [&](char letter) { return !a.has(letter); });
  const auto matrices = [&](const Lettered& x, const std::string& first, const std::string& second) {
    return reshape(permute(x.term, x.axes_of(batch + first + second)),
                   joined(x.sizes_of(batch), {element_count(x.sizes_of(first)), element_count(x.sizes_of(second))}));
  };
  Term* const product = matmul(matrices(a, rows, depth), matrices(b, depth, columns));
  const Shape batches = sizes_between(product->shape, 0, std::ssize(batch));
  return {reshape(product, joined(joined(batches, a.sizes_of(rows)), b.sizes_of(columns))), batch + rows + columns};
}

TermList convert_einsum(Call& call) {
  auto equation = call.get<std::string>("equation");
  std::erase(equation, ' ');
  const size_t arrow = equation.find("->");
  const std::string left = equation.substr(0, arrow);
  std::vector<Lettered> operands;
  int64_t dotted_axes = 0;
  for (const auto& piece : std::views::split(left, ',')) {
    const std::string written(piece.begin(), piece.end());
    Term* const term = call[operands.size()];
    const int64_t dotted = std::max<int64_t>(term->rank() - std::ssize(with_digits(written, 0)), 0);
    const std::string letters = with_digits(written, dotted);
    if (std::ssize(std::set(letters.begin(), letters.end())) != term->rank() || std::ssize(letters) != term->rank())
      throw UsageError("tbench needs a letter of its own for each axis, and '{}' has none", written);
    operands.push_back({term, letters});
    dotted_axes = std::max(dotted_axes, dotted);
  }
  std::string once =
      letters_where(left, [&](char letter) { return letter >= 'A' && std::ranges::count(left, letter) == 1; });
  std::ranges::sort(once);
  const std::string result =
      with_digits(arrow == std::string::npos ? "..." + once : equation.substr(arrow + 2), dotted_axes);
  Lettered product = operands.at(0);
  for (size_t next = 1; next < operands.size(); ++next) {
    Lettered needed{nullptr, result};
    for (const Lettered& later : std::span(operands).subspan(next + 1)) needed.letters += later.letters;
    product = contracted(product, operands[next], needed);
  }
  product = summed_to(product, {nullptr, result});
  return {permute(product.term, product.axes_of(result))};
}

}  // namespace

Converters product_converters() {
  return {{"Einsum", convert_einsum}, {"Gemm", convert_gemm}, {"MatMul", [](Call& call) {
                                                                 return TermList{matmul(call[0], call[1])};
                                                               }}};
}

}  // namespace tbench::onnx
