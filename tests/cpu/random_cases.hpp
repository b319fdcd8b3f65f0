#pragma once

// Cases that nobody thought of, as keys for `case_params`.

#include "base/params.hpp"
#include "base/random.hpp"

namespace tbench::test {

/// Any op that has a gradient, at sizes that reach tails, blocks and long sums.
Json random_op(Random& random);
Json random_expression(Random& random);
/// The value of the key `graph`, on images of `size` x `size` x `size`.
Json random_graph(Random& random, int size);

}  // namespace tbench::test
