
// What the check asks of a tensor. One kernel of each kind serves all tensors, so it reads their form from memory.

// `module/inspector.cpp` has the same struct.
struct Inspection {
  enum Kind : long long { integers, of_f32, of_f16, of_bf16 };
  struct Axis {
    long long size, stride;
  };

  long long first, end;  // row-major indices
  long long element_bytes;
  Kind kind;
  long long rank;
  Axis axes[32];  // the innermost first
  unsigned long long sums[kBlockSize];
};

DEVICE unsigned long long inspected_bits(const Inspection& tensor, const void* memory, unsigned long long index) {
  unsigned long long offset = 0;
  for (int axis = 0; axis < tensor.rank - 1; ++axis) {
    const unsigned long long outer = index / tensor.axes[axis].size;
    offset += (index - outer * tensor.axes[axis].size) * tensor.axes[axis].stride;
    index = outer;
  }
  offset += index * tensor.axes[tensor.rank - 1].stride;
  if (tensor.element_bytes == 1) return static_cast<const unsigned char*>(memory)[offset];
  if (tensor.element_bytes == 2) return static_cast<const unsigned short*>(memory)[offset];
  if (tensor.element_bytes == 4) return static_cast<const unsigned*>(memory)[offset];
  return static_cast<const unsigned long long*>(memory)[offset];
}

DEVICE long long first_inspected(const Inspection& tensor) {
  return tensor.first + static_cast<long long>(blockIdx.x) * kBlockSize + threadIdx.x;
}

DEVICE void copy_row_major(const Inspection& tensor, const void* memory, void* copy, long long threads) {
  for (long long index = first_inspected(tensor); index < tensor.end; index += threads) {
    const unsigned long long bits = inspected_bits(tensor, memory, index);
    const long long place = index - tensor.first;
    if (tensor.element_bytes == 1) static_cast<unsigned char*>(copy)[place] = bits;
    if (tensor.element_bytes == 2) static_cast<unsigned short*>(copy)[place] = bits;
    if (tensor.element_bytes == 4) static_cast<unsigned*>(copy)[place] = bits;
    if (tensor.element_bytes == 8) static_cast<unsigned long long*>(copy)[place] = bits;
  }
}

// The `sums` then add up to what `check/fingerprint.cpp` gives.
DEVICE void add_fingerprint(Inspection& tensor, const void* memory, long long threads) {
  unsigned long long sum = 0;
  for (long long index = first_inspected(tensor); index < tensor.end; index += threads) {
    unsigned long long bits = inspected_bits(tensor, memory, index);
    if (tensor.kind == Inspection::of_f16) bits = __float_as_uint(widen(f16{static_cast<unsigned short>(bits)}));
    if (tensor.kind == Inspection::of_bf16) bits <<= 16;
    if (tensor.kind != Inspection::integers) {
      const unsigned size = bits & 0x7fffffffU;
      bits = size > 0x7f800000U ? 0x7fc00000U : (size == 0 ? 0 : bits);  // one NaN, and one zero
    }
    sum += bits * (1U + static_cast<unsigned>(index) * 0x9e3779baU);
  }
  if (sum != 0) atomicAdd(&tensor.sums[threadIdx.x], sum);
}
