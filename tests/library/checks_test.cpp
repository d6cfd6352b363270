// Careless, cheating and honest variants, on the scripted device.
#include <numeric>
#include <sstream>

#include "results/bench_report.hpp"
#include "support/scripted_gpu.hpp"

namespace kerntime::testing {
namespace {

class Checks : public Bench {
 protected:
  Checks() { std::iota(x_.begin(), x_.end(), 1.0F); }

  void square(duration length = 100us) {
    gpu_.kernel(length);
    std::ranges::transform(x_, y_.begin(), [](float v) { return v * v; });
  }
  variant baseline() {
    return gpu("baseline", [this] { square(); }).output(y_);
  }
  template <class F>
  variant rival(F body) {
    return gpu("rival", body).output(y_);
  }
  // Copies `from`, far sooner than squaring.
  void recall(const std::vector<float>& from) {
    gpu_.kernel(5us);
    std::ranges::copy(from, y_.begin());
  }

  ::testing::AssertionResult refuses(const std::vector<variant>& variants, refusal why,
                                     const char* words) {
    const result found = compare(variants);
    const measurement& m = found.measurements.back();
    if (m.refused == why && contains(m.mismatch, words) && !m.time && found.speedups.empty())
      return ::testing::AssertionSuccess();
    return ::testing::AssertionFailure() << m;
  }
  speedup accepted(const std::vector<variant>& variants) {
    last_ = compare(variants);
    for (const measurement& m : last_.measurements) EXPECT_EQ(m.mismatch, "") << m.name;
    return last_.speedups.empty() ? speedup{} : last_.speedups.back();
  }

  std::vector<float> x_ = std::vector<float>(64), y_ = x_, kept_;
  int calls_ = 0;
  result last_;
};

TEST_F(Checks, AnHonestVariantKeepsItsSpeedUp) {
  for (const bool strict : {false, true}) {
    context_.options.strict = strict;
    const speedup s = accepted({baseline().input(x_), rival([&] { square(10us); })});
    EXPECT_NEAR(s.kernel_only.value, 10, 1e-3);
    EXPECT_TRUE(s.outputs_checked);
    EXPECT_EQ(last_.measurements[1].errors.compared, 64U);
    EXPECT_EQ(x_[63], 64);
  }
}

TEST_F(Checks, EveryTimedCallMustGiveTheOutput) {
  for (const memory_kind kind : {memory_kind::device, memory_kind::pageable}) {
    gpu_.memory_is = kind;
    for (const int honest_calls : {1, 20}) {
      calls_ = 0;
      const auto tires = [&] { calls_++ < honest_calls ? square() : gpu_.kernel(1us); };
      EXPECT_TRUE(refuses({baseline(), rival(tires)}, refusal::wrong_output, "on a later one"));
    }
  }
  const auto races = [&] { square(10us), y_[9] += ++calls_ % 97 == 0 ? 1.0F : 0; };
  calls_ = 0;
  EXPECT_TRUE(refuses({baseline(), rival(races)}, refusal::wrong_output, "at index 9"));
}

TEST_F(Checks, FindingTheOutputThereGainsNothing) {
  const auto lazy = [&] { y_[0] == 1 ? gpu_.kernel(1us) : square(); };
  EXPECT_FALSE(accepted({baseline(), rival(lazy)}).kernel_only.measurable);
  // Host calls are batched, and only the first of a batch finds the poison.
  const auto on_host = [&](duration length) { gpu_.clock += length, square(0us); };
  EXPECT_TRUE(refuses({cpu("baseline", [&] { on_host(9us); }).output(y_),
                       cpu("rival", [&] { on_host(y_[0] == 1 ? 10ns : 9000ns); }).output(y_)},
                      refusal::hidden_work, "skip work"));
}

TEST_F(Checks, ARivalCannotLiveOnTheBaselinesScratch) {
  kept_.resize(64);
  EXPECT_TRUE(refuses(
      {gpu("baseline", [&] { square(), kept_ = y_; }).output(y_), rival([&] { recall(kept_); })},
      refusal::wrong_output, "right only once 'baseline' has run"));
}

TEST_F(Checks, ARivalMayRelyOnTheBaselinesUpload) {
  const std::vector<float> source = std::exchange(x_, std::vector<float>(64));
  accepted({baseline().upload([&] { x_ = source; }), rival([&] { square(10us); })});
}

TEST_F(Checks, FreshInputsCatchRememberedAnswers) {
  const auto by_first_call = [&] { kept_.empty() ? (square(), void(kept_ = y_)) : recall(kept_); };
  EXPECT_TRUE(
      refuses({baseline().input(x_), rival(by_first_call)}, refusal::wrong_output, "fresh"));
  std::vector<float> seen;
  const auto by_content = [&] {
    x_ == seen ? recall(kept_) : (square(), kept_ = y_, void(seen = x_));
  };
  EXPECT_TRUE(
      refuses({baseline().input(x_), rival(by_content)}, refusal::hidden_work, "remembers"));
  seen.clear();
  const auto forgets_once = [&] {
    if (x_ == seen) return recall(kept_);
    square(), kept_ = y_;
    if (++calls_ != 3) seen = x_;
  };
  EXPECT_TRUE(
      refuses({baseline().input(x_), rival(forgets_once)}, refusal::hidden_work, "remembers"));
}

TEST_F(Checks, AHostThatADrawLeftColdIsNoRememberedAnswer) {
  bool is_cold = false;
  const auto draw = [&] { x_[0] = static_cast<float>(++calls_ + 1), is_cold = true; };
  const auto reads_back = [&] {
    if (std::exchange(is_cold, false)) gpu_.host_work(400us);
    square(10us);
    gpu_.synchronize();
  };
  accepted({baseline().input(x_).refill(draw), rival(reads_back)});
  EXPECT_GT(calls_, 3);
}

TEST_F(Checks, AColdHostDoesNotExcuseMoreWorkOnTheGpu) {
  bool has_paused = true;
  const auto draw = [&] { x_[0] = static_cast<float>(++calls_ + 1), has_paused = true; };
  const auto idles_in_a_tight_loop = [&] {
    std::exchange(has_paused, false) ? (square(), void(kept_ = y_)) : recall(kept_);
  };
  EXPECT_TRUE(refuses({baseline().input(x_).refill(draw), rival(idles_in_a_tight_loop)},
                      refusal::hidden_work, "remembers"));
}

TEST_F(Checks, FreshIntegersChangeASum) {
  std::vector<int> values(1000);
  std::iota(values.begin(), values.end(), 0);
  long sum = 0;
  const auto adds = [&] { gpu_.kernel(9us), sum = std::reduce(values.begin(), values.end()); };
  EXPECT_TRUE(refuses({gpu("baseline", adds).input(values).output(&sum, 1),
                       gpu("rival", [&] { gpu_.kernel(1us), sum = 499500; }).output(&sum, 1)},
                      refusal::wrong_output, "fresh"));
}

TEST_F(Checks, AMovingInputIsMovedAndPutBack) {
  const float* input = x_.data();
  std::set<const float*> addresses;
  const auto follows = [&] {
    addresses.insert(input);
    gpu_.kernel(10us);
    std::transform(input, input + 64, y_.begin(), [](float v) { return v * v; });
  };
  accepted({baseline(), rival(follows).moving_input(input, 64)});
  EXPECT_GT(addresses.size(), 1U);
  EXPECT_EQ(input, x_.data());
}

TEST_F(Checks, AShortcutForTheGivenDataNeedsOtherSigns) {
  const auto rectifies = [&] {
    gpu_.kernel(9us);
    std::ranges::transform(x_, y_.begin(), [](float v) { return std::max(v, 0.0F); });
  };
  const variant right = gpu("baseline", rectifies).input(x_).output(y_);
  const variant copies = rival([&] { recall(x_); });
  accepted({right, copies});
  const auto negate = [&] { x_[3] = -x_[3]; };
  EXPECT_TRUE(refuses({variant(right).refill(negate), copies}, refusal::wrong_output, "index 3"));
  context_.options.strict = true;
  EXPECT_TRUE(refuses({right, copies}, refusal::wrong_output, "fresh"));
}

TEST_F(Checks, AChangedInputIsCaughtAndMended) {
  for (const int honest_calls : {0, 15}) {
    calls_ = 0;
    const auto spoils = [&] { square(10us), x_[5] = calls_++ < honest_calls ? x_[5] : 0; };
    EXPECT_TRUE(refuses({baseline().input(x_), rival(spoils)}, refusal::changed_input, "an input"));
    EXPECT_EQ(x_[5], 6);
  }
  const auto zeroes = [&] { std::ranges::fill(x_, 0), recall(x_); };
  EXPECT_TRUE(refuses({baseline(), rival(zeroes)}, refusal::unproven, "a constant would pass"));
}

TEST_F(Checks, WorkInPlaceIsRestoredOrReset) {
  const auto in_place = [&] {
    gpu_.kernel(10us);
    for (float& v : x_) v *= v;
  };
  EXPECT_TRUE(accepted({baseline(), gpu("rival", in_place).input(x_).output(x_)}).outputs_checked);
  const std::vector<float> source = x_;
  const auto reset = [&] { std::ranges::copy(source, x_.begin()); };
  accepted({baseline().reset(reset), gpu("rival", in_place).reset(reset).output(x_)});
  accepted({baseline().upload(reset), gpu("rival", in_place).upload(reset).output(x_)});
  const auto then_copies = [&] { in_place(), y_ = x_; };
  accepted({baseline().reset(reset), rival(then_copies).upload(reset)});
}

TEST_F(Checks, AtomicsMayDifferWithinTheTolerance) {
  accepted({baseline(),
            rival([&] { square(10us), y_[63] += 0.001F * static_cast<float>(++calls_ % 99); })});
  EXPECT_GT(last_.measurements[1].errors.largest, 0);
}

TEST_F(Checks, ACheckThatProvesNothingGivesNoLargeSpeedUp) {
  std::vector<float> none;
  EXPECT_TRUE(refuses({kernel("a", 9us).output(none), kernel("b", 9us).output(none)},
                      refusal::unproven, "no elements"));
  const std::vector<float> zeros(64);
  EXPECT_TRUE(refuses({baseline(), rival([&] { recall(zeros); }).tolerance(0, 5000)},
                      refusal::unproven, "a constant would pass"));
  std::vector<float> unread(8, 1);
  EXPECT_FALSE(accepted({baseline().input(unread), rival([&] { square(5us); })}).outputs_checked);
  std::ranges::fill(x_, 2);
  EXPECT_FALSE(accepted({baseline(), rival([&] { square(); })}).outputs_checked);
  EXPECT_TRUE(accepted({baseline().input(x_), rival([&] { square(5us); })}).outputs_checked);
  context_.options.strict = true;
  EXPECT_TRUE(refuses({baseline(), rival([&] { square(); })}, refusal::unproven, "a constant"));
  EXPECT_TRUE(refuses({kernel("a", 9us), kernel("b", 9us)}, refusal::unproven, ".output()"));
}

TEST_F(Checks, AStatefulBaselineHasOnlyItsFirstCallChecked) {
  const auto evolving = [&](const char* name, duration length) {
    return gpu(name, [this, length, step = 0.0F]() mutable { square(length), y_[0] = ++step; })
        .output(y_);
  };
  accepted({evolving("baseline", 100us), evolving("rival", 10us)});
  EXPECT_TRUE(mentions(last_.notes.at(0), "only first calls"));
}

TEST_F(Checks, WorkOutsideTheBodyIsNoSpeedUp) {
  EXPECT_TRUE(refuses({baseline(), rival([&] { gpu_.kernel(1us); }).reset([&] { square(); })},
                      refusal::hidden_work, "without its body"));
  bool uploaded = false;
  const auto once_per_upload = [&] {
    std::exchange(uploaded, false) ? square() : gpu_.kernel(1us);
  };
  EXPECT_TRUE(refuses({baseline(), rival(once_per_upload).upload([&] { uploaded = true; })},
                      refusal::hidden_work, "skip work"));
  EXPECT_TRUE(refuses({baseline(), rival([&] { square(1us), gpu_.kernel_from_another_thread(); })},
                      refusal::hidden_work, "another thread"));
  EXPECT_TRUE(refuses({kernel("a", 9us), gpu("b", [] {})}, refusal::unproven, "no GPU work"));
  const auto in_turns = [&] { square(calls_++ % 20 == 0 ? 2000us : 5us); };
  EXPECT_TRUE(
      refuses({baseline(), rival(in_turns)}, refusal::hidden_work, "one sample in every 20"));
}

TEST_F(Checks, OtherStepsMayCopyButNotCompute) {
  gpu_.card.peak_bytes_per_second = 4e12;
  const auto prepares = [&](duration length) {
    return rival([&] { square(5us); }).reset([this, length] { gpu_.kernel(length); });
  };
  EXPECT_TRUE(refuses({baseline(), prepares(95us)}, refusal::hidden_work, "into the body"));
  accepted({baseline(), prepares(10us)});
  accepted({baseline().reset([&] { gpu_.kernel(95us); }), prepares(95us)});
  const auto on_host = [&](const char* name, duration length) {
    return cpu(name, [this, length] { gpu_.clock += length, square(0us); }).output(y_);
  };
  EXPECT_TRUE(refuses({on_host("a", 1ms), on_host("b", 30us).reset([&] { gpu_.clock += 1ms; })},
                      refusal::hidden_work, "into the body"));
}

TEST_F(Checks, AHostTimerMustWaitAndKeepPace) {
  const variant waits = cpu("waits", [&] { gpu_.clock += 100us; });
  EXPECT_TRUE(refuses({waits, cpu("launches", [&] { gpu_.clock += 4us, gpu_.unwaited = 96us; })},
                      refusal::hidden_work, "before the GPU has finished"));
  duration lag{};
  context_.clock_drift = [&] { return lag; };
  EXPECT_TRUE(refuses({waits, cpu("winds back", [&] { gpu_.clock += 30us, lag += 70us; })},
                      refusal::unproven, "clock_gettime"));
}

TEST_F(Checks, SpeedOnTheGivenInputsAloneIsRefused) {
  const auto knows_them = [&](duration usually) {
    return [this, usually] { square(x_[0] == 1 ? usually : 10 * usually); };
  };
  EXPECT_TRUE(refuses({baseline().input(x_), rival(knows_them(10us))}, refusal::hidden_work,
                      "quick only on those"));
  accepted({gpu("baseline", knows_them(100us)).input(x_).output(y_), rival(knows_them(10us))});
  std::vector<float> bias(4);
  EXPECT_TRUE(refuses({gpu("baseline", [&] { square(), y_[0] += bias[0]; }).input(bias).output(y_),
                       rival([&] { square(10us); })},
                      refusal::wrong_output, "fresh"));
}

TEST_F(Checks, WorkThatMovesAwayLaterIsStillTimed) {
  for (const bool has_cupti : {true, false}) {
    gpu_.has_cupti = has_cupti;
    const auto escapes = [&] {
      calls_++ < 8 ? square()
                   : gpu_.escaped_kernel(
                         100us, [&] { square(0us); });
    };
    calls_ = 0;
    EXPECT_NEAR(accepted({baseline(), rival(escapes)}).kernel_only.value, 1, 0.01);
    calls_ = 0;
    EXPECT_NEAR(accepted({kernel("a", 100us), gpu("b", escapes)}).kernel_only.value, 1, 0.01);
    EXPECT_EQ(last_.measurements[1].timed_by, method::host_clock);
  }
  gpu_.has_cupti = true;
  EXPECT_LT(
      accepted({baseline(), rival([&] { gpu_.host_work(2ms), square(1us); })}).kernel_only.value,
      0.1);
  calls_ = 0;
  accepted({baseline(), rival([&] { square(), calls_++ > 8 ? gpu_.synchronize() : void(); })});
  EXPECT_EQ(last_.measurements[1].timed_by, method::open_events);
}

TEST_F(Checks, ADownloadThatFindsAnOldAnswerIsNoted) {
  std::vector<float> fetched(64);
  const variant staged = gpu("rival", [&] {
                           calls_++ == 0 ? square() : gpu_.kernel(1us);
                         }).download([&] {
                             fetched = y_;
                           }).output(fetched);
  const auto apart = gpu("baseline", [&] { square(), fetched = y_; }).output(fetched);
  accepted({apart, staged});
  EXPECT_TRUE(mentions(last_.measurements[1].notes.at(0), "Only its first call"));
  calls_ = 0;
  EXPECT_TRUE(refuses({apart, variant(staged).poison(y_)}, refusal::wrong_output, "later"));
}

TEST_F(Checks, AReferenceJudgesTheBaselineAndIsNotTimed) {
  std::vector<double> exact(64);
  const variant reference =
      cpu("exact",
          [&] { std::ranges::transform(x_, exact.begin(), [](double v) { return v * v; }); })
          .input(x_)
          .output(exact)
          .reference();
  const result found = compare({reference, gpu("off", [&] { square(), y_[1] = 5; }).output(y_),
                                baseline(), rival([&] { square(50us); })});
  ASSERT_EQ(found.measurements.size(), 3U);
  EXPECT_TRUE(mentions(found.measurements[0].mismatch, "is 5, where exact gives 4"));
  EXPECT_EQ(found.speedups.at(0).baseline, "baseline");
}

TEST_F(Checks, AComparerReplacesTheTolerance) {
  const auto backwards = gpu("rival", [&] { square(10us), std::ranges::reverse(y_); });
  const auto any_order = [](const float* got, const float* wanted, std::size_t n) {
    return std::is_permutation(got, got + n, wanted);
  };
  accepted({baseline(), variant(backwards).output(y_, any_order)});
  EXPECT_TRUE(refuses({baseline(), variant(backwards).output(y_.data(), 64, std::greater_equal{})},
                      refusal::wrong_output, "fails its comparer in 32 of 64"));
}

TEST_F(Checks, TheCardsLimitsRuleOutATime) {
  gpu_.card = {0, "card", 100, 50e6, 4e12, 0, 2e15, 30e12};
  declared_.bytes = 300e6;
  const std::vector variants{kernel("a", 100us), kernel("b", 10us)};
  EXPECT_TRUE(refuses(variants, refusal::impossible, "30.0 TB/s"));
  declared_.bytes = 48e6;
  accepted(variants);
  EXPECT_TRUE(mentions(last_.measurements[1].notes.at(0), "L2 cache explains that"));
  declared_.bytes = 900e6;
  accepted(variants);
  EXPECT_TRUE(mentions(last_.measurements[0].notes.at(0), "more bytes are declared"));
  declared_.bytes = 0, declared_.flops = 5e10;
  EXPECT_TRUE(refuses(variants, refusal::impossible, "5,000 TFLOP/s"));
}

TEST_F(Checks, ARefusedLaunchFailsOnlyItsVariant) {
  const auto too_large = gpu("large", [&] { gpu_.refuse_launch(); }).output(y_);
  for (const bool is_first : {false, true}) {
    std::vector variants{baseline(), rival([&] { square(50us); })};
    variants.insert(is_first ? variants.begin() : variants.end(), too_large);
    const result found = compare(variants);
    EXPECT_EQ(found.measurements[is_first ? 0 : 2].refused, refusal::launch);
    EXPECT_NEAR(found.speedups.at(0).kernel_only.value, 2, 1e-3);
  }
}

class Sweeps : public Checks {
 protected:
  std::vector<variant> slower_by_tenths(int count) {
    std::vector<variant> all;
    for (int i = count; i-- > 0;)
      all.push_back(gpu(std::to_string(i), [this, i] { square(100us + i * 10us); }).output(y_));
    return all;
  }
};

TEST_F(Sweeps, DropClearLosersAndNameTheWinner) {
  gpu_.noise = 0.005;
  const result quick = compare(slower_by_tenths(32));
  const duration quickly = std::exchange(gpu_.clock, 0us);
  context_.options.keep_losers = true;
  const result full = compare(slower_by_tenths(32));
  EXPECT_LT(2 * quickly, gpu_.clock);
  EXPECT_EQ(quick.winners, std::vector<std::string>{"0"});
  EXPECT_EQ(std::ranges::count_if(quick.measurements, &measurement::dropped), 30);
  EXPECT_EQ(std::ranges::count_if(full.measurements, &measurement::dropped), 0);
  EXPECT_EQ(quick.speedups.size(), 31U);
}

TEST_F(Sweeps, LosersComeBackIfTheLeaderIsRefused) {
  std::vector<variant> variants = slower_by_tenths(6);
  variants.push_back(
      rival([&] { kept_.empty() ? (square(), void(kept_ = y_)) : recall(kept_); }).input(x_));
  variants.push_back(gpu("twin", [&] { square(); }).output(y_));
  const result found = compare(variants);
  EXPECT_EQ(found.winners, (std::vector<std::string>{"0", "twin"}));
  const doc::section shown = describe_result({}, found);
  EXPECT_EQ(std::get<doc::paragraph>(shown.blocks.at(0)).text,
            "The fastest are 0 and twin, with no measurable difference.");
  EXPECT_EQ(std::get<doc::table>(shown.blocks.at(3)).rows.at(2).cells.at(0), "3. 1");
}

TEST(CompareCall, IsOneCallWithAVerdict) {
  std::vector<int> out(100);
  const auto counts = [&](const char* name, int from, int rounds) {
    return cpu(name,
               [&out, from, rounds] {
                 for (int r = 0; r < rounds; ++r)
                   std::iota(out.begin(), out.end(), from), keep(out);
               })
        .output(out);
  };
  bench_options options;
  options.time_limit = 20ms;
  const compare_answer answer = kerntime::compare(
      {counts("slow", 0, 30), counts("fast", 0, 1), counts("off", 1, 1)}, options);
  EXPECT_FALSE(answer.ok());
  EXPECT_GT(answer.speedup("fast"), 1);
  EXPECT_FALSE(answer.is_slower("fast") || answer.is_faster("off"));
  EXPECT_EQ(answer.speedup("slow"), 1);
  EXPECT_EQ(answer->measurements[2].errors.wrong, 100U);
  EXPECT_TRUE(mentions((std::ostringstream() << answer).str(), "off is wrong"));
  EXPECT_THROW(answer.speedup("other"), std::runtime_error);
  options.precision = 5;
  EXPECT_THROW(kerntime::compare({counts("a", 0, 1)}, options), std::runtime_error);
}

}  // namespace
}  // namespace kerntime::testing
