// The functions of a program on integers. Arithmetic is unsigned, so that an overflow wraps.

using u64 = unsigned long long;

DEVICE i64 copyi(i64 a) { return a; }
DEVICE i64 addi(u64 a, u64 b) { return a + b; }
DEVICE i64 subi(u64 a, u64 b) { return a - b; }
DEVICE i64 muli(u64 a, u64 b) { return a * b; }
DEVICE i64 quotienti(i64 a, i64 b) { return b == 0 || b == -1 ? muli(a, b) : a / b; }
DEVICE i64 negi(i64 a) { return subi(0, a); }
DEVICE i64 absi(i64 a) { return a < 0 ? negi(a) : a; }
DEVICE i64 minimumi(i64 a, i64 b) { return a < b ? a : b; }
DEVICE i64 maximumi(i64 a, i64 b) { return a > b ? a : b; }
DEVICE i64 relui(i64 a) { return maximumi(a, 0); }
DEVICE i64 gti(i64 a, i64 b) { return a > b; }
DEVICE i64 eqi(i64 a, i64 b) { return a == b; }
DEVICE i64 wherei(i64 a, i64 b, i64 c) { return a != 0 ? b : c; }
DEVICE i64 clampi(i64 a, i64 b, i64 c) { return minimumi(maximumi(a, b), c); }
