#include "stats/student.hpp"

#include <boost/math/distributions/students_t.hpp>

namespace tbench {

double student_quantile(double tail, int freedom) {
  return quantile(complement(boost::math::students_t(freedom), tail));
}

}  // namespace tbench
