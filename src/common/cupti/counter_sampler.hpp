#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "cuda/counts.hpp"
#include "cupti/library.hpp"

namespace kerntime {

// CUPTI's PM sampling of one card, in bursts. It sees the whole card, and replays nothing. Each
// burst must be taken before the next starts.
class counter_sampler {
 public:
  // In a burst. Decoding one takes about 0.3 ms and, meanwhile, 80 kB.
  static constexpr u32 most_samples = 2000;

  // This takes about 0.3 s.
  counter_sampler(const cupti_library& cupti, u32 device, nanos period);
  counter_sampler(const counter_sampler&) = delete;
  counter_sampler& operator=(const counter_sampler&) = delete;
  ~counter_sampler();

  counter_state state() const { return state_; }
  metric_set counted() const { return counted_; }

  // If this fails, state() says why.
  bool start();
  void stop();
  // The front of the burst, of about this length, on CUPTI's clock less `origin`. The rest is
  // dropped. It gives nothing if the card's buffer overflowed, which leaves the sampler unusable.
  std::optional<std::vector<counter_sample>> take(nanos length, nanos origin);

 private:
  struct session;

  std::unique_ptr<session> session_;
  counter_state state_ = counter_state::unsupported;
  metric_set counted_;
};

}  // namespace kerntime
