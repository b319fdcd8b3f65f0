#pragma once

// The loops that a Program is made of. Each supplier, vector or libm, has one of every kind.

#include <cstddef>
#include <cstdint>

#include "base/dtype.hpp"
#include "graph/program.hpp"

namespace tbench::simd {

/// A loop's length is a multiple of this, so that no loop has a tail on any instruction set.
constexpr size_t kLoopMultiple = 64;

/// `value * scale + shift`, applied to a loop's result on its way out. The defaults keep even a zero's sign.
struct Affine {
  float scale = 1;
  float shift = -0.0F;
};

/// The arrays hold floats, apart from the far side of a conversion. `result` may be any of the operands.
struct LoopArguments {
  const void* a;
  const void* b;
  const void* c;
  void* result;
  Affine affine;
  DType dtype = DType::f32;  ///< of a conversion's far side
};

using Loop = void (*)(const LoopArguments& arguments, size_t count);

struct LoopKind {
  enum Form {
    apply,          ///< function(a, b, c)
    plus_product,   ///< c + a * b
    minus_product,  ///< c - a * b
    widen,          ///< from `dtype`; this and the next ignore `affine`
    narrow,         ///< to `dtype`
  };
  Form form = apply;
  Function function = Function::copy;
  DType dtype = DType::f32;
};

/// For the best instruction set that is allowed now.
Loop vector_loop(const LoopKind& kind);
Loop libm_loop(const LoopKind& kind);

/// Highway's bit for the instruction set that `vector_loop` gives.
int64_t dispatched_target();

}  // namespace tbench::simd
