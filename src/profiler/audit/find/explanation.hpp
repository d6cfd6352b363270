#pragma once

#include <map>

#include "audit/find/printed_numbers.hpp"
#include "audit/find/series.hpp"

// The ways in which one series could have produced one printed number.
namespace kerntime {

enum class statistic : u8 { single, sum, mean, least, most, median };

struct explanation {
  std::size_t begin = 0;  // the laps that it draws on
  std::size_t end = 0;
  std::size_t shown = 0;  // the lap that the number is, unless it is a sum or mean
  statistic of = statistic::single;
  u64 repeats = 1;
  bool repeats_seen = false;
  double unit_ns = 0;  // the unit that the number is really in
  double weight = 0;   // how likely a program is to print this, given that it prints the series
  double chance = 1;   // how likely an unrelated number is to agree as well

  double strength() const { return weight / chance; }
  auto manner() const { return std::tuple(of, end - begin, repeats, unit_ns); }
  bool is_like(const explanation& other) const {
    return other.weight > 0 && manner() == other.manner();
  }
};

// What the same print statement did when it last ran.
struct precedent {
  std::size_t laps_known;
  const explanation& how;
};

class explainer {
 public:
  explainer(const enclosed_calls& calls, const series& candidate);

  // How many laps had ended by then.
  std::size_t laps_known(nanos moment) const;

  // The strongest explanation from the first `known` laps; its weight is zero if there is none.
  // `thorough` also tries loops' statistics and repeat counts.
  explanation explain(const printed_number& number, std::size_t known, const precedent& before,
                      bool thorough);

  // Only whether it is this one of those laps, unclaimed and in this unit.
  explanation explain_as(const printed_number& number, std::size_t known, std::size_t lap,
                         double unit_ns);

  // Only whether it is the last of those laps or, with `as_statistic`, of a loop that ends there.
  explanation explain_latest(const printed_number& number, std::size_t known,
                             const precedent& before, bool as_statistic);

  void claim(const explanation& accepted);
  bool is_claimed(std::size_t lap) const { return claimed_[lap]; }

  u64 steps = 0;  // a measure of the work done so far

 private:
  class search;
  struct extremes {
    std::size_t least, most, median;
    nanos below_median;
  };

  void index_laps();
  double sum_cut_to(double tick, const explanation& laps);
  const std::vector<u64>& repeat_counts(std::size_t lap);
  const extremes& extremes_of(std::size_t begin, std::size_t end);

  const enclosed_calls& calls_;
  const series& series_;
  std::vector<double> sum_before_;
  std::map<double, std::vector<double>> cut_sum_before_;  // by tick
  std::vector<u32> by_reading_;
  std::vector<bool> claimed_;
  std::size_t claimed_until_ = 0;
  std::size_t last_claim_begin_ = 0;
  std::map<std::size_t, std::vector<u64>> repeat_counts_;
  std::map<std::pair<std::size_t, std::size_t>, extremes> extremes_;
};

}  // namespace kerntime
