#include "support/import_cases.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "support/onnx_models.hpp"

namespace tbench::test {
namespace {

constexpr ImportCase kImportCases[] = {
    {R"(residual_block (float[2,3,9,8] x, float[6,3,3,3] w_a, float[6] w_scale, float[6] w_shift, float[6] w_mean,
                        float[6,1,3,3] w_b, float[6] w_bias, float[4,6] w_fc, float[4] w_fc_bias) => (float[2,4] y, float[2,6,3,2] pooled)
        <float[6] variance = {1, 2, 0.5, 3, 1, 2}, float zero = {0}, float six = {6}> {
      a = Conv<strides = [2, 2], auto_pad = "SAME_LOWER">(x, w_a)
      n = BatchNormalization(a, w_scale, w_shift, w_mean, variance)
      r = Clip(n, zero, six)
      b = Conv<group = 6, pads = [2, 0, 2, 2], dilations = [2, 1]>(r, w_b, w_bias)
      gate = Sigmoid(b)
      s = Mul(b, gate)
      sum = Add(s, r)
      pooled = MaxPool<kernel_shape = [2, 2], strides = [2, 2], ceil_mode = 1>(sum)
      mean = GlobalAveragePool(pooled)
      flat = Flatten(mean)
      y = Gemm<transB = 1>(flat, w_fc, w_fc_bias)
    })",
     "conv2d batchnorm relu6 conv2d silu add maxpool2d global_avgpool linear permute"},

    {R"(norm_and_gelu_in_parts (float[2,5,8] x, float[8] w_scale, float[8] w_shift, float[8,12] w_up, float[12] w_bias) => (float[2,5,12] y)
        <float two = {2}, float epsilon = {1e-5}, float root = {1.4142135}, float one = {1}, float half = {0.5}> {
      mean = ReduceMean<axes = [-1]>(x)
      centred = Sub(x, mean)
      squares = Pow(centred, two)
      variance = ReduceMean<axes = [-1]>(squares)
      safe = Add(variance, epsilon)
      deviation = Sqrt(safe)
      again = Sub(x, mean)
      plain = Div(again, deviation)
      scaled = Mul(w_scale, plain)
      normal = Add(scaled, w_shift)
      product = MatMul(normal, w_up)
      up = Add(w_bias, product)
      a = Div(up, root)
      b = Erf(a)
      c = Add(b, one)
      d = Mul(up, c)
      y = Mul(d, half)
    })",
     "layernorm linear gelu", 11},

    {R"(rms_norm_and_tanh_gelu (float[3,8] x, float[8] w_scale) => (float[3,8] y)
        <float two = {2}, float three = {3}, float epsilon = {1e-6}, float k = {0.044715}, float m = {0.7978846},
         float one = {1}, float half = {0.5}, int64[1] last = {-1}> {
      squares = Pow(x, two)
      mean = ReduceMean(squares, last)
      safe = Add(mean, epsilon)
      root = Sqrt(safe)
      inverse = Reciprocal(root)
      plain = Mul(x, inverse)
      n = Mul(w_scale, plain)
      halved = Mul(n, half)
      cube = Pow(n, three)
      a = Mul(cube, k)
      b = Add(n, a)
      c = Mul(b, m)
      d = Tanh(c)
      e = Add(d, one)
      y = Mul(halved, e)
    })",
     "rmsnorm gelu_tanh"},

    {R"(nearly_gelu (float[40] x) => (float[40] y) <float root = {1.4143}, float one = {1}, float half = {0.5}> {
      a = Div(x, root)
      b = Erf(a)
      c = Add(b, one)
      d = Mul(x, c)
      y = Mul(d, half)
    })",
     "div erf add mul mul"},

    {R"(group_norm_in_parts (float[2,6,4,5] x, float[6,1,1] w_scale, float[6,1,1] w_shift) => (float[2,6,4,5] y)
        <int64[3] grouped = {0, 2, -1}, float[2] ones = {1, 1}, float[2] zeros = {0, 0}> {
      groups = Reshape(x, grouped)
      normal = InstanceNormalization(groups, ones, zeros)
      shape = Shape(x)
      back = Reshape(normal, shape)
      scaled = Mul(back, w_scale)
      y = Add(scaled, w_shift)
    })",
     "groupnorm permute"},

    {R"(masked_attention (float[2,5,3,4] q, float[2,7,3,4] k, float[2,3,7,4] v, float[2,7] lengths) => (float[2,3,5,4] y)
        <float root = {2}, float zero = {0}, float lowest = {-3.4028235e38}, int64[2] middle = {1, 2}> {
      heads = Transpose<perm = [0, 2, 1, 3]>(q)
      turned = Transpose<perm = [0, 2, 3, 1]>(k)
      scores = MatMul(heads, turned)
      scaled = Div(scores, root)
      hidden = Less(lengths, zero)
      spread = Unsqueeze(hidden, middle)
      masked = Where(spread, lowest, scaled)
      weights = Softmax(masked)
      y = MatMul(weights, v)
    })",
     "permute lt permute where attention"},

    {R"(twice_hidden (float[1,2,3,4] q, float[1,2,4,3] k, float[1,2,3,4] v) => (float[1,2,3,4] y)
        <float lowest = {-3.4028235e38}, bool[3,3] future = {0, 1, 1, 0, 0, 1, 0, 0, 0}, bool[3] padded = {1, 0, 0}> {
      scores = MatMul(q, k)
      past = Where(future, lowest, scores)
      masked = Where(padded, lowest, past)
      weights = Softmax(masked)
      y = MatMul(weights, v)
    })",
     "", 18, false},

    {R"(nearest_at_a_tie (float[1,1,2,28] x) => (float[1,1,2,64] y) <int64[4] sizes = {1, 1, 2, 64}> {
      y = Resize<nearest_mode = "floor", coordinate_transformation_mode = "asymmetric">(x, "", "", sizes)
    })",
     "", 18, false},

    {R"(causal_attention (float[6,5,4] q, float[6,5,4] k, float[6,5,4] v) => (float[6,5,4] y)
        <float root = {0.7}, float zero = {0}, int64 above = {1}, int64[2] square = {5, 5}> {
      turned = Transpose<perm = [0, 2, 1]>(k)
      a = Mul(q, root)
      b = Mul(turned, root)
      scores = MatMul(a, b)
      all = ConstantOfShape<value = float[1] {-3e38}>(square)
      future = Trilu(all, above)
      masked = Add(scores, future)
      weights = Softmax(masked)
      lost = IsNaN(weights)
      safe = Where(lost, zero, weights)
      y = MatMul(safe, v)
    })",
     "attention"},

    {R"(attention_that_shows_its_weights (float[2,5,4] q, float[2,5,4] k, float[2,5,4] v) => (float[2,5,4] y, float[2,5,5] weights) {
      turned = Transpose<perm = [0, 2, 1]>(k)
      scores = MatMul(q, turned)
      weights = Softmax(scores)
      y = MatMul(weights, v)
    })",
     "matmul softmax matmul"},

    {R"(the_standards_attention (float[2,4,5,8] q, float[2,4,6,8] k, float[2,4,6,8] v, float[5,6] bias) => (float[2,4,5,8] y) {
      y = Attention(q, k, v, bias)
    })",
     "attention", 23},

    {R"(arithmetic_on_shapes (float[2,3,8] x) => (float[6,2,4] y) <int64 first = {0}, int64 second = {1}, int64 last = {-1},
        int64[1] front = {0}, int64 three = {3}, int64[1] rest = {-1}> {
      shape = Shape(x)
      a = Gather(shape, first)
      b = Gather(shape, second)
      c = Gather(shape, last)
      rows = Mul(a, b)
      heads = Div(c, three)
      rows_list = Unsqueeze(rows, front)
      heads_list = Unsqueeze(heads, front)
      to = Concat<axis = 0>(rows_list, heads_list, rest)
      is_wide = Greater(c, three)
      z = Reshape(x, to)
      y = If<then_branch = wide () => (float[6,2,4] up) { up = Exp(z) },
             else_branch = narrow () => (float[6,2,4] down) { down = Neg(z) }>(is_wide)
    })",
     "exp"},

    {R"(tied_embedding (int64[2,5] ids, float[11,4] w_table) => (float[2,5,11] y) {
      rows = Gather(w_table, ids)
      turned = Transpose(w_table)
      y = MatMul(rows, turned)
    })"},

    {R"(indexing (float[3,4,5] x) => (float[2,4,2] a, float[3,2,2,5] b, float[3,9,7] c, float[3,4,5] d, float[2,2,2] e, float[3,4,2] f)
        <int64[2] starts = {1, -1}, int64[2] ends = {9223372036854775807, -9223372036854775807}, int64[2] axes = {0, 2},
         int64[2] steps = {1, -3}, int64[2,2] picks = {3, -4, 1, 1}, int64[6] pads = {0, 3, 3, 0, 2, -1}, int64[2,1] rows = {2, 0},
         int64[2,2,2] places = {0, 4, 1, -1, 2, 2, 3, 0}> {
      a = Slice(x, starts, ends, axes, steps)
      b = Gather<axis = 1>(x, picks)
      c = Pad<mode = "reflect">(x, pads)
      some = GatherND(x, rows)
      negated = Neg(some)
      d = ScatterND(x, rows, negated)
      e = GatherElements<axis = 2>(x, places)
      left, f = Split<axis = -1, num_outputs = 2>(x)
    })"},

    {R"(reductions (float[3,5,7] x) => (float[3,7] a, float[1,5,1] b, float[3,5,1] c, float[3,5,7] d, float[3,5,7] e)
        <int64[1] middle = {1}, int64[2] outer = {0, -1}, int64[1] last = {2}, int64 along = {1}> {
      a = ReduceProd<keepdims = 0>(x, middle)
      b = ReduceMin(x, outer)
      c = ReduceLogSumExp(x, last)
      d = CumSum<reverse = 1, exclusive = 1>(x, along)
      e = LogSoftmax<axis = 1>(x)
    })"},

    {R"(integers (int64[4,9] x, int32[4,9] z, float[4,9] scores) => (int64[4,9] a, int32[4,9] b, int64[4,1] c, int64[4] d, int64[4,9] e, bool[4,9] f)
        <int64 seven = {-7}, int32 five = {5}, int64[1] last = {1}, int64 along = {1}, int64 large = {16777217}> {
      big = Mul(x, large)
      a = Div(big, seven)
      b = Mod(z, five)
      c = ReduceSum(big, last)
      d = ArgMax<axis = 1, keepdims = 0>(scores)
      e = CumSum(big, along)
      odd = Cast<to = 9>(b)
      below = Less(x, seven)
      f = Xor(odd, below)
    })",
     "", 18, false},

    {R"(resizing (float[1,2,5,6] x, float[2,3,3,2] w_up, float[3] w_bias) => (float[1,2,10,9] a, float[1,2,10,9] b, float[1,2,3,4] c, float[1,3,11,12] d)
        <float[4] scales = {1, 1, 2, 1.5}, int64[4] sizes = {1, 2, 3, 4}> {
      a = Resize<mode = "linear">(x, "", scales)
      b = Resize<nearest_mode = "ceil", coordinate_transformation_mode = "asymmetric">(x, "", scales)
      c = Resize<mode = "cubic", cubic_coeff_a = -0.5, exclude_outside = 1>(x, "", "", sizes)
      d = ConvTranspose<strides = [2, 2], pads = [1, 0, 0, 0], output_padding = [1, 0]>(x, w_up, w_bias)
    })"},

    {R"(products (float[2,3,4] x, float[4] row, float[5,2,4] z) => (float[2,3] a, float[3,5] b, float[2,3,4] c, float[2,3,4] d) {
      a = MatMul(x, row)
      b = Einsum<equation = "bik,jbk->ij">(x, z)
      c = Identity(x)
      d = Dropout(c)
    })"},

    {R"(with_a_function (float[3,4] x) => (float[3,4] y) { y = local.Steep<slope = 0.25>(x) }
      <domain: "local", opset_import: ["": 18]>
      Steep <slope> (a) => (b) { b = LeakyRelu<alpha: float = @slope>(a) })",
     "leaky_relu"},
};

}  // namespace

std::span<const ImportCase> import_cases() { return kImportCases; }

std::string write_import_case(const std::filesystem::path& folder, const ImportCase& model) {
  const std::string text =
      fmt::format(R"(<ir_version: 10, opset_import: ["": {}, "local": 1]> {})", model.opset, model.text);
  return nlohmann::json{{"model", write_onnx(folder / fmt::format("{}.onnx", model.name()), text)}, {"impl", "tbench"}}
      .dump();
}

}  // namespace tbench::test
