// Batched calls give one entry of attributes to each run of items.
#pragma once

#include <algorithm>
#include <span>

#include "api/call.h"

namespace coxa::api {

class Runs {
 public:
  // `firsts` holds the first item of each run, starting with item 0.
  static Result<Runs> of(const size_t* firsts, size_t runs, size_t items) {
    TRY(require(firsts));
    const std::span all(firsts, runs);
    if (runs == 0 || runs > items || all.front() != 0 || all.back() >= items ||
        std::ranges::adjacent_find(all, std::greater_equal()) != all.end()) {
      return invalid("the indices must rise from 0 and stay below the batch's size");
    }
    return Runs(all);
  }

  size_t run_of(size_t item) const { return std::ranges::upper_bound(firsts_, item) - firsts_.begin() - 1; }

 private:
  explicit Runs(std::span<const size_t> firsts) : firsts_(firsts) {}

  std::span<const size_t> firsts_;
};

}  // namespace coxa::api
