#include "run/version.hpp"

namespace tbench {

std::string tbench_version() { return TBENCH_VERSION; }

}  // namespace tbench
