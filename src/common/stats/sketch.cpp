#include "stats/sketch.hpp"

#include "stats/quantile.hpp"

namespace kerntime {

void sketch::add_doubling(std::size_t level) {
  for (const nanos sample : std::exchange(exact_, {})) count_in_bucket(sample);
  doublings_.resize(std::max(doublings_.size(), level + 1));
  if (!doublings_[level]) doublings_[level] = std::make_unique<doubling>();
}

// The middle of the bucket that holds it.
nanos sketch::at_rank(u64 rank) const {
  for (std::size_t level = 0; level < doublings_.size(); ++level) {
    for (u64 step = 0; doublings_[level] && step < doublings_[level]->size(); ++step) {
      const u64 count = (*doublings_[level])[step];
      if (rank >= count) {
        rank -= count;
      } else if (level == 0) {
        return nanos(step);
      } else {
        const u64 width = u64{1} << (level - 1);
        return nanos(((1 << step_bits) + step) * width + width / 2);
      }
    }
  }
  return 0ns;
}

u64 sketch::count_above(nanos limit) const {
  if (count_ <= most_exact)
    return static_cast<u64>(std::ranges::count_if(exact_, [&](nanos one) { return one > limit; }));
  u64 low = 0, high = count_;  // the first rank that is above lies between these
  while (low < high) {
    const u64 middle = low + (high - low) / 2;
    at_rank(middle) > limit ? high = middle : low = middle + 1;
  }
  return count_ - low;
}

nanos sketch::quantile(double fraction) {
  if (count_ <= most_exact) return kerntime::quantile(exact_, fraction);
  const double rank = fraction * static_cast<double>(count_ - 1);
  const nanos below = at_rank(static_cast<u64>(rank));
  return below +
         scaled(at_rank(static_cast<u64>(std::ceil(rank))) - below, rank - std::floor(rank));
}

}  // namespace kerntime
