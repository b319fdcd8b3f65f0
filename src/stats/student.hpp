#pragma once

namespace tbench {

/// The value that Student's t with `freedom` degrees exceeds with the chance `tail`. `freedom` is 1 or more.
double student_quantile(double tail, int freedom);

}  // namespace tbench
