// A benchmark's limit and its place on the roofline, on a scripted GPU.
#include <nlohmann/json.hpp>

#include "results/bench_report.hpp"
#include "support/scripted_gpu.hpp"

namespace kerntime::testing {
namespace {

class Roofline : public Bench {
 protected:
  // 4 TB/s, and 64 TFLOP/s in fp32.
  Roofline() {
    gpu_.card.name = "NVIDIA H200";
    gpu_.card.capability = 90;
    gpu_.card.peak_bytes_per_second = 4e12;
    gpu_.card.cycles_per_second = 250e9;
  }

  measurement in_a_millisecond(double bytes, double flops, math_type math = math_type::unknown) {
    std::tie(declared_.bytes, declared_.flops, declared_.math) = std::tie(bytes, flops, math);
    return measure(kernel("only", 1ms));
  }

  void count(double tensor_share, double bytes) {
    context_.options.counters = true;
    kernel_limit limit;
    limit.kernel = "kernel";
    limit.bound = limited_by::compute;
    limit.tensor_share = limit.compute_share = tensor_share;
    limit.dram_bytes = bytes;
    gpu_.counters = {counter_state::on, {limit}, bytes};
  }
};

TEST_F(Roofline, TheRoofIsThatOfTheDeclaredMath) {
  const roofline_place plain = in_a_millisecond(1e9, 32e9, math_type::fp32).roofline;
  EXPECT_EQ(plain.bound, limited_by::compute);
  EXPECT_NEAR(plain.share_of_roof.value_or(0), 0.5, 0.01);
  const roofline_place tensor = in_a_millisecond(1e9, 32e9, math_type::tensor_fp16).roofline;
  EXPECT_EQ(tensor.bound, limited_by::memory);
  EXPECT_NEAR(tensor.share_of_roof.value_or(0), 0.25, 0.01);
}

TEST_F(Roofline, UndeclaredMathIsNotGuessed) {
  const roofline_place open = in_a_millisecond(1e9, 32e9).roofline;
  EXPECT_FALSE(open.share_of_roof);
  EXPECT_TRUE(mentions(open.summary, "50% in fp32, 6% in tensor-tf32"));
  EXPECT_EQ(in_a_millisecond(1e9, 1e9).roofline.bound, limited_by::memory);
  gpu_.card.name = "NVIDIA H20";
  const roofline_place unknown = in_a_millisecond(1e9, 32e9, math_type::tensor_fp16).roofline;
  EXPECT_TRUE(!unknown.peak_flops_per_second && mentions(unknown.summary, "does not know"));
}

TEST_F(Roofline, CountersTellTheMathAndTheWaste) {
  count(0.55, 3e9);
  const measurement found = in_a_millisecond(1e9, 512e9);
  EXPECT_EQ(std::pair(found.roofline.math, found.limit.bound),
            std::pair(math_type::tensor_fp16, limited_by::compute));
  EXPECT_TRUE(mentions(found.roofline.summary, "67% of its traffic is wasted"));
}

TEST_F(Roofline, CountersComeAfterEveryTimedSample) {
  count(0.5, 1);
  compare({kernel("a", 1ms), kernel("b", 2ms)});
  ASSERT_EQ(gpu_.counted_at.size(), 2U);
  EXPECT_LT(gpu_.clock - gpu_.counted_at[0], 3ms);
}

TEST_F(Roofline, WithoutPermissionTheRestStands) {
  context_.options.counters = true;
  gpu_.counters.state = counter_state::not_permitted;
  const result found = compare({kernel("a", 1ms), kernel("b", 2ms)});
  ASSERT_EQ(found.notes.size(), 1U);
  EXPECT_TRUE(mentions(found.notes[0], "run as root") && found.speedups.size() == 1);
}

TEST_F(Roofline, ItIsSavedAndDrawn) {
  count(0.55, 3e9);
  result_set set;
  set.gpus = {gpu_.card};
  in_a_millisecond(1e9, 512e9);
  declared_.device = 0;
  set.results = {compare({kernel("a", 1ms)})};
  const result_set again = result_set_from_json(nlohmann::json::parse(to_json(set)), "saved");
  EXPECT_EQ(to_json(again), to_json(set));
  EXPECT_EQ(roofline_of(again, again.results[0]).value().each.at(0).name, "tensor-fp16 roof");
}

}  // namespace
}  // namespace kerntime::testing
