#include "measure/roofline.hpp"

#include "base/format.hpp"
#include "base/strings.hpp"
#include "base/units.hpp"
#include "cuda/peaks.hpp"

namespace kerntime {
namespace {

constexpr double least_unit_share = 0.05;  // below this, a unit does only odd jobs
constexpr double past_a_peak = 1.05, wasteful = 1.2;

std::string flops_text(double per_second) { return three_digits(per_second / 1e12) + " TFLOP/s"; }

class roofline_writer {
  using enum math_type;

 public:
  roofline_writer(const gpu_facts& gpu, const result& declared, const measurement& m)
      : gpu_(gpu),
        declared_(declared),
        limit_(m.limit),
        flop_rate_(rate(declared.flops, m)),
        byte_rate_(rate(declared.bytes, m)) {}

  roofline_place place(std::optional<double> moved) && {
    if (flop_rate_ > 0) choose_math();
    if (flop_rate_ > 0 && byte_rate_ > 0) place_.flops_per_byte = flop_rate_ / byte_rate_;
    if (flop_rate_ > 0) peak(place_.math) > 0 ? under_known_roofs() : without_compute_roof();
    if (moved && declared_.bytes > 0) add_traffic(*moved);
    place_.summary = joined(sentences_, " ");
    return std::move(place_);
  }

 private:
  double peak(math_type math) const { return gpu_.peak_flops(math); }
  bool reaches(math_type math) const { return flop_rate_ <= past_a_peak * peak(math); }
  double memory_share() const {
    return gpu_.peak_bytes_per_second > 0 ? byte_rate_ / gpu_.peak_bytes_per_second : 0;
  }

  // The counters say which unit did the work, and its rate while busy then says in which type.
  void choose_math() {
    place_.math = declared_.math;
    if (place_.math != unknown) place_.math_from = "declared";
    if (place_.math != unknown || !limit_.tensor_share) return;
    if (*limit_.tensor_share > least_unit_share) {
      for (const math_type math : {tensor_fp64, tensor_tf32, tensor_fp16, tensor_8bit}) {
        // The clock may be some way below its top.
        const double of_peak = flop_rate_ / *limit_.tensor_share / peak(math);
        if (of_peak > 0.6 && of_peak < 1.15) place_.math = math;
      }
    } else if (limit_.fp64_share.value_or(0) >
                   least_unit_share * limit_.compute_share.value_or(1) &&
               reaches(fp64)) {
      place_.math = fp64;
    } else if (reaches(fp32)) {
      place_.math = fp32;
    }
    if (place_.math != unknown) place_.math_from = "counters";
  }

  void put_under_memory_roof() {
    place_.bound = limited_by::memory;
    place_.share_of_roof = memory_share();
    sentences_.push_back(
        text("At {} FLOPs a byte it is under the memory roof, and reaches {} of the {}/s that the "
             "card's memory clock and width allow.",
             three_digits(place_.flops_per_byte.value_or(0)), percent_text(memory_share()),
             bytes_text(gpu_.peak_bytes_per_second)));
  }

  void under_known_roofs() {
    const double roof = place_.peak_flops_per_second.emplace(peak(place_.math));
    if (memory_share() > flop_rate_ / roof) return put_under_memory_roof();
    const std::string reached =
        text("reaches {} of the {} that the card's top clock allows in {}{}.",
             percent_text(flop_rate_ / roof), flops_text(roof), name_of(place_.math),
             place_.math_from == "counters" ? ", which the counters show that it uses" : "");
    place_.share_of_roof = flop_rate_ / roof;
    if (!place_.flops_per_byte) return sentences_.push_back("It " + reached);
    place_.bound = limited_by::compute;
    sentences_.push_back(text("At {} FLOPs a byte it is under the compute roof, and {}",
                              three_digits(*place_.flops_per_byte), reached));
  }

  void without_compute_roof() {
    std::vector<std::string> shares;
    bool memory_comes_first = true;
    for (const math_type math : {fp64, fp32, tensor_tf32, tensor_fp16}) {
      if (place_.math != unknown || !reaches(math)) continue;
      shares.push_back(text("{} in {}", percent_text(flop_rate_ / peak(math)), name_of(math)));
      memory_comes_first &= memory_share() > flop_rate_ / peak(math);
    }
    if (shares.empty())
      return sentences_.push_back(
          text("kerntime does not know this card's peak{}, so it has no place on the roofline.",
               place_.math != unknown ? text(" in {}", name_of(place_.math)) : " for such a rate"));
    if (memory_comes_first && peak(fp64) > 0) return put_under_memory_roof();
    sentences_.push_back(
        text("Of the peak that the card's top clock allows, its FLOPs are {}. For its place on the "
             "roofline, declare which math it uses, or ask for counters.",
             joined(shares, ", ")));
  }

  void add_traffic(double moved) {
    place_.traffic_ratio = moved / declared_.bytes;
    if (moved > wasteful * declared_.bytes)
      sentences_.push_back(
          text("It moves {} times the {} that were declared, so {} of its traffic is wasted.",
               three_digits(moved / declared_.bytes), bytes_text(declared_.bytes),
               percent_text(1 - declared_.bytes / moved)));
  }

  const gpu_facts& gpu_;
  const result& declared_;
  const kernel_limit& limit_;
  double flop_rate_, byte_rate_;
  roofline_place place_;
  std::vector<std::string> sentences_;
};

}  // namespace

roofline_place place_on_roofline(const gpu_facts& gpu, const result& declared, const measurement& m,
                                 std::optional<double> moved) {
  return roofline_writer(gpu, declared, m).place(moved);
}

}  // namespace kerntime
