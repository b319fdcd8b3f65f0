#include "stats/student.hpp"

#include <cmath>
#include <numbers>

namespace tbench {
namespace {

/// The chance that Student's t with `freedom` degrees exceeds sqrt(freedom) * tan(angle), by its finite series.
double student_tail(double angle, int freedom) {
  const bool odd = freedom % 2 == 1;
  double term = odd ? std::cos(angle) : 1;
  double sum = 0;
  for (int k = odd ? 2 : 1; k < freedom; k += 2) {
    sum += term;
    term *= std::cos(angle) * std::cos(angle) * k / (k + 1);
  }
  const double inside = odd ? (angle + std::sin(angle) * sum) * 2 / std::numbers::pi : std::sin(angle) * sum;
  return (1 - inside) / 2;
}

}  // namespace

double student_quantile(double tail, int freedom) {
  double low = 0;
  double high = std::numbers::pi / 2;
  for (int step = 0; step < 40; ++step)
    (student_tail((low + high) / 2, freedom) > tail ? low : high) = (low + high) / 2;
  return std::sqrt(freedom) * std::tan(low);
}

}  // namespace tbench
