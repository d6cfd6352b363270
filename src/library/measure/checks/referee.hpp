#pragma once

#include "measure/checks/output_check.hpp"

namespace kerntime {

// Checks a comparison's variants against its reference, before, during and after the timed calls.
// The reference is the variant that is marked so, or else the first that CUDA will launch.
class referee {
 public:
  referee(const bench_context& context, std::deque<variant_runner>& runners, result& into);

  // Whether there are outputs to compare. If not, it only makes each variant's first call.
  bool is_checking() const { return is_checking_; }
  void check_first_calls();
  void check_after_timing();
  struct doubt {
    std::string words;      // why the check proves little, and the remedy; empty if it does not
    bool is_grave = false;  // otherwise only strict checking refuses the variant
  };
  doubt doubt_about(const variant_runner& runner) const;

 private:
  using fresh_times = std::vector<std::array<duration, 2>>;  // two calls on each draw

  std::vector<output_check*> rivals();  // those still standing, the reference apart
  void make_checks();
  bool refuse_empty_outputs();
  output_copies call_reference(bool is_first);
  void judge_first_call(output_check& check, const output_copies& got);
  void check_body_is_needed(output_check& check);
  bool reference_repeats();
  void check_whole_calls(output_check& check);
  void check_fresh_inputs();
  duration time_after_a_draw(output_check& check);
  void check_fresh_times(output_check& check, const fresh_times& times, double reference_slowed);
  void check_lasting_outputs(output_check& check);
  bool draw_inputs(int draw, bool flip_signs);
  void refuse_all(const std::string& why);
  void follow_the_reference();

  const bench_context& context_;
  std::deque<variant_runner>& runners_;
  result& into_;
  bool is_checking_;
  std::optional<input_set> inputs_;
  detail::variant_parts most_lenient_;
  known_outputs known_;
  std::deque<output_check> checks_;
  output_check* reference_ = nullptr;
  right_answer answer_;
  bool checks_later_calls_ = false;
  bool drew_inputs_ = false, inputs_are_fresh_ = false;
  std::map<const variant_runner*, doubt> doubts_;
};

}  // namespace kerntime
