// embedding and rope.
#include <map>

#include "base/error.hpp"
#include "graph/geometry.hpp"
#include "graph/reference/ops.hpp"
#include "graph/reference/sum.hpp"

namespace tbench::ops {
namespace {

int64_t row_of(const ReferenceCall& call, int64_t place, int64_t rows) {
  const double row = call.inputs[0]->at(place).value;
  if (row < 0 || row >= rows)
    throw Error("the index {} of {} is not among its {} rows; put a `clamp` before it, or give `data`", row,
                call.node.name, rows);
  return static_cast<int64_t>(row);
}

}  // namespace

Evaluator embedding_reference(const ReferenceCall& call) {
  return [call, rows = call.input_shape(1)[0], width = call.input_shape(1)[1]](int, const Stretch& stretch) {
    for (int64_t done = 0; done < stretch.count;) {
      const auto [place, column] = std::div(stretch.first + done, width);
      const int64_t count = std::min(width - column, stretch.count - done);
      call.inputs[1]->read(
          {row_of(call, place, rows) * width + column, count, stretch.values + done, stretch.errors + done});
      done += count;
    }
  };
}

Evaluator embedding_backward_reference(const ReferenceCall& call) {
  const int64_t width = call.output_shape()[1];
  std::map<int64_t, std::vector<int64_t>> places;  // by row
  for (int64_t place = 0; place < element_count(call.input_shape(0)); ++place)
    places[row_of(call, place, call.output_shape()[0])].push_back(place);
  return element_by_element([=, dy = call.inputs[1]->all()](int, int64_t index) -> Estimate {
    const auto found = places.find(index / width);
    if (found == places.end()) return {};
    const auto terms = [&](int64_t first, std::span<double> some) {
      for (size_t i = 0; i < some.size(); ++i) some[i] = dy[found->second[first + i] * width + index % width];
    };
    return sum_of(found->second.size(), std::ref(terms)).estimate(call.precision);
  });
}

Evaluator rope_reference(const ReferenceCall& call) {
  const Rotation rotation = rotation_of(call.graph, call.node);
  const int64_t pairs = rotation.head_dim / 2;
  return element_by_element([=, x = call.inputs[0]->all(), cosines = call.inputs[1]->all(),
                             sines = call.inputs[2]->all()](int, int64_t index) {
    const int64_t place = index % rotation.head_dim;
    const bool is_second = rotation.interleaved ? place % 2 == 1 : place >= pairs;
    const int64_t distance = rotation.interleaved ? 1 : pairs;
    const int64_t angle =
        index / rotation.head_dim % rotation.seq * pairs + (rotation.interleaved ? place / 2 : place % pairs);
    Sum sum;
    sum.add(x[index] * cosines[angle]);
    sum.add(x[is_second ? index - distance : index + distance] * sines[angle] *
            (is_second != rotation.inverse ? 1 : -1));
    return sum.estimate(call.precision);
  });
}

}  // namespace tbench::ops
