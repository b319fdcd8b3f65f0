#pragma once

// `compare --price`: which run does the work for the least money.

#include <optional>
#include <string>
#include <vector>

#include "results/comparison.hpp"

namespace tbench {

/// One run, or one of its hosts or variants, with its price.
struct Offer {
  std::string label;
  double price = 0;  ///< by the hour
  Speedup speedup;   ///< over the base
  /// Work for the money, where the base's is 1.
  Speedup value;
  /// Of one pass through the counted cases: microseconds, and money. Without a `count` there are none.
  std::optional<double> time, cost;
  /// Whether it did all of the base's work, and no other. Otherwise its figures compare with no other offer's.
  bool comparable = true;
  size_t file = 0;  ///< the base is 0

  static void fields(auto& self, auto&& field) {
    field("label", self.label);
    field("price", self.price);
    field("speedup", self.speedup);
    field("value", self.value);
    field("time", self.time);
    field("cost", self.cost);
    field("comparable", self.comparable);
  }
};

struct Recommendation {
  /// The best value first.
  std::vector<Offer> offers;
  /// The label of the first, if it is surely ahead of every offer from another file.
  std::optional<std::string> best;
  std::string text;

  static void fields(auto& self, auto&& field) {
    field("best", self.best);
    field("text", self.text);
    field("offers", self.offers);
  }
};

/// For a comparison with prices. It goes by the total, or without one by the geometric mean of the times and rates.
Recommendation recommendation_of(const Comparison& comparison);

/// What a million of a case's items cost: the tokens or images of a rate, or else iterations.
struct ItemCost {
  std::string item;
  double per_million = 0;
};
std::optional<ItemCost> item_cost(const Result* result, double price);

}  // namespace tbench
