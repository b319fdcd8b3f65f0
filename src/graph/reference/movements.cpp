// The ops that only move elements, which keep their errors.
#include <algorithm>

#include "base/strided.hpp"
#include "graph/geometry.hpp"
#include "graph/reference/ops.hpp"

namespace tbench::ops {

Evaluator strided_reference(const ReferenceCall& call, const Shape& strides, int64_t first) {
  return [=, &shape = call.output_shape(), &x = *call.inputs[0]](int, const Stretch& stretch) {
    for (int64_t done = 0; done < stretch.count;) {
      const int64_t from = first + offset_of(stretch.first + done, shape, strides);
      const int64_t count = std::min(shape.back() - (stretch.first + done) % shape.back(), stretch.count - done);
      if (strides.back() == 1) {
        x.read({from, count, stretch.values + done, stretch.errors + done});
      } else {
        for (int64_t i = 0; i < count; ++i)
          stretch.set(done + i, i > 0 && strides.back() == 0 ? stretch[done] : x.at(from + i * strides.back()));
      }
      done += count;
    }
  };
}

Evaluator broadcast_reference(const ReferenceCall& call) {
  const Evaluator repeated = strided_reference(call, broadcast_strides(call.node.params.integers("from")));
  return [=, scale = call.node.params.number("scale")](int, const Stretch& stretch) {
    repeated(0, stretch);
    for (int64_t i = 0; i < stretch.count; ++i) {
      const auto [value, error] = stretch[i];
      const double rounding = std::isfinite(value) ? call.precision.rounding * std::fabs(value) : 0;
      stretch.set(i, {value * scale, (error + rounding) * scale});
    }
  };
}

Evaluator concat_reference(const ReferenceCall& call) {
  const int64_t axis = axis_of(call.graph, call.node);
  return [call, axis, joined = split_at(call.output_shape(), axis)](int, const Stretch& stretch) {
    for (int64_t done = 0; done < stretch.count;) {
      const auto [outer, place] = std::div(stretch.first + done, joined.length * joined.inner);
      const auto size_of_input = [&](size_t input) { return call.input_shape(input)[axis] * joined.inner; };
      size_t input = 0;
      int64_t within = place;
      while (within >= size_of_input(input)) within -= size_of_input(input++);
      const int64_t count = std::min(size_of_input(input) - within, stretch.count - done);
      call.inputs[input]->read(
          {outer * size_of_input(input) + within, count, stretch.values + done, stretch.errors + done});
      done += count;
    }
  };
}

Evaluator cache_write_reference(const ReferenceCall& call) {
  const int64_t width = call.output_shape()[3];
  const int64_t first = static_cast<int64_t>(call.inputs[2]->at(0).value) * width;
  return [call, first, of_head = call.output_shape()[2] * width, count = call.input_shape(1)[2] * width](
             int, const Stretch& stretch) {
    call.inputs[0]->read(stretch);
    auto [head, place] = std::div(stretch.first, of_head);
    for (int64_t i = 0; i < stretch.count; ++i) {
      if (place >= first && place < first + count) {
        const auto [value, error] = call.inputs[1]->at(head * count + place - first);
        stretch.set(i, {value, error + (std::isfinite(value) ? call.precision.rounding * std::fabs(value) : 0)});
      }
      if (++place == of_head) {
        place = 0;
        ++head;
      }
    }
  };
}

}  // namespace tbench::ops
