#include "measure/checks/referee.hpp"

#include <random>

#include "base/format.hpp"
#include "base/units.hpp"

namespace kerntime {
namespace {

// Integers get another pattern in the reference, so that what neither writes does not agree.
constexpr int reference_poison = 0xff, rival_poison = 0xa5;
constexpr std::size_t most_bytes_held = std::size_t{1} << 30;
constexpr int usual_checks = 3, strict_checks = 10;

constexpr const char* constant_doubt =
    "a constant would pass for its output. Give it inputs that vary, or declare them with "
    ".input(), and a tolerance that is narrower than the output's range.";
constexpr const char* stored_doubt =
    "it returns the same memory on every call, which may hold an earlier answer. Pass its "
    "arguments "
    "through inputs=, with other values each time.";
constexpr const char* repeated_doubt =
    "inputs= gives the same values each time, so a remembered answer would pass.";
constexpr duration fastest_write_of_a_byte{0.002};
constexpr const char* unmoved_doubt =
    "the output stayed the same when the declared inputs changed. Declare the inputs that it "
    "reads, or give a .refill() that changes the answer.";

// Keeps outputs until the reference has given its own. Equal ones are kept once.
class held_outputs {
 public:
  void keep(output_check* check, output_copies got) {
    if (!got) return;
    if (std::ranges::none_of(held_, [&](auto& one) { return one.second == got; })) {
      for (const array_copy& output : *got) bytes_ += output.bytes.size();
    }
    held_[check] = std::move(got);
  }
  bool is_full() const { return bytes_ > most_bytes_held; }
  output_copies of(output_check* check) const {
    return held_.contains(check) ? held_.at(check) : nullptr;
  }

 private:
  std::map<output_check*, output_copies> held_;
  std::size_t bytes_ = 0;
};

// Runs the rivals before the reference, so that none can live on what that leaves behind, and then
// judges each. Any that come after the memory for their outputs is used up run after it.
void rivals_first(const std::vector<output_check*>& rivals, auto call, auto call_reference,
                  auto judge) {
  held_outputs held;
  for (output_check* check : rivals) {
    if (!held.is_full()) held.keep(check, call(*check));
  }
  if (!call_reference()) return;
  for (output_check* check : rivals) {
    if (!check->runner.stands()) continue;
    const output_copies got = held.of(check) ? held.of(check) : call(*check);
    if (got) judge(*check, got);
  }
}

}  // namespace

referee::referee(const bench_context& context, std::deque<variant_runner>& runners, result& into)
    : context_(context),
      runners_(runners),
      into_(into),
      is_checking_(runners.size() > 1 && std::ranges::any_of(runners, [](auto& r) {
                     return r.variant().has_outputs();
                   })) {}

std::vector<output_check*> referee::rivals() {
  std::vector<output_check*> standing;
  for (output_check& check : checks_) {
    if (&check != reference_ && check.runner.stands()) standing.push_back(&check);
  }
  std::ranges::reverse(standing);
  return standing;
}

void referee::refuse_all(const std::string& why) {
  for (output_check* check : rivals()) check->runner.refuse(refusal::unproven, why);
}

void referee::follow_the_reference() {
  if (reference_ == nullptr || reference_->runner.stands()) return;
  const measurement& failed = reference_->runner.measured;
  refuse_all(
      text("it cannot be checked, since {} failed.{}", failed.name,
           failed.refused == refusal::wrong_output
               ? " Either that keeps a state which needs a .reset(), or some variant changes "
                 "an input that is not declared."
               : ""));
}

void referee::make_checks() {
  std::vector<const detail::variant_parts*> variants;
  for (variant_runner& runner : runners_) {
    variants.push_back(&runner.variant());
    // Whichever variant runs first may rely on another's upload, as may a declared input.
    runner.attempt([&] { runner.reset(), runner.run_untimed(runner.variant().upload); });
  }
  inputs_.emplace(variants, context_.gpu);
  const auto marked = std::ranges::find_if(variants, &detail::variant_parts::is_reference);
  const detail::variant_parts* first = marked != variants.end() ? *marked : variants[0];
  // The reference is checked against its own first call, and should fail only if all would.
  most_lenient_ = **std::ranges::max_element(variants, {}, [](const detail::variant_parts* v) {
    return std::pair(std::ranges::any_of(v->outputs, [](auto& o) { return bool(o.accepts); }),
                     v->allowed ? v->allowed->relative + v->allowed->absolute : -1);
  });
  for (variant_runner& runner : runners_) {
    const bool is_first = &runner.variant() == first;
    checks_.emplace_back(context_, runner, is_first ? most_lenient_ : *first, *inputs_, known_,
                         is_first ? reference_poison : rival_poison);
    if (is_first) reference_ = &checks_.back();
  }
}

bool referee::refuse_empty_outputs() {
  const auto has_empty = [](const variant_runner& runner) {
    return std::ranges::any_of(runner.variant().outputs, [](auto& o) { return o.count == 0; });
  };
  const bool all = has_empty(reference_->runner);
  for (output_check* check : rivals()) {
    if (all || has_empty(check->runner))
      check->runner.refuse(refusal::unproven,
                           "an output has no elements, so nothing could be checked. Give it its "
                           "size before calling .output().");
  }
  return all;
}

output_copies referee::call_reference(bool is_first) {
  variant_runner& runner = reference_->runner;
  output_copies got = reference_->call(
      [&] { is_first ? runner.first_call() : runner.run_untimed(runner.variant().body); });
  const auto others = rivals();
  if (got || !is_first || runner.measured.refused != refusal::launch ||
      runner.variant().is_reference || others.empty())
    return got;
  reference_ = others.back();
  return call_reference(true);
}

void referee::judge_first_call(output_check& check, const output_copies& got) {
  if (&check == reference_) return;
  const std::string words = check.difference(got, answer_, &check.runner.measured.errors);
  if (words.empty()) return check_body_is_needed(check);
  const output_copies again =
      check.call([&] { check.runner.run_untimed(check.runner.variant().body); });
  const bool right_now = again && check.difference(again, answer_).empty();
  check.runner.refuse(
      refusal::wrong_output,
      right_now
          ? text("it is right only once '{}' has run. It relies on what another variant leaves "
                 "behind, or some variant changes an input. Before that, {}",
                 answer_.given_by, words)
          : words);
}

void referee::check_body_is_needed(output_check& check) {
  const detail::variant_parts& variant = check.runner.variant();
  if (check.passes_a_constant(answer_)) {
    doubts_[&check.runner] = {constant_doubt, true};
    return;
  }
  if (variant.function.returned) return;
  if (!variant.upload.run && !variant.download.run && !variant.reset.run) return;
  const output_copies got = check.call([] {});
  if (!got || !check.difference(got, answer_).empty()) return;
  if (!variant.download.run) {
    check.runner.refuse(refusal::hidden_work,
                        "its output is right without its body, so the work is in its upload or "
                        "its reset, or there is none.");
  } else if (inputs_->empty() && context_.options.strict) {
    check.runner.refuse(refusal::unproven,
                        "its download gives the right output without its body. Give .poison() the "
                        "buffer that the download reads.");
  } else if (inputs_->empty()) {
    check.runner.measured.notes.emplace_back(
        "Only its first call was checked, since its download finds an earlier answer. Give "
        ".poison() the buffer that the download reads.");
  }
}

bool referee::reference_repeats() {
  const output_copies again = call_reference(false);
  if (again && reference_->difference(again, answer_).empty()) return true;
  if (!again) return false;
  const std::string why = text(
      "{} gives another output each time, so only first calls can be checked. Give the variants a "
      ".reset().",
      answer_.given_by);
  context_.options.strict ? refuse_all(why) : into_.notes.push_back(why);
  return false;
}

void referee::check_first_calls() {
  if (!is_checking_) {
    for (variant_runner& runner : runners_) runner.attempt([&] { runner.first_whole_call(); });
    return;
  }
  make_checks();
  if (refuse_empty_outputs()) {
    reference_->runner.attempt([&] { reference_->runner.first_whole_call(); });
    return;
  }
  rivals_first(
      rivals(), [](output_check& check) { return check.call([&] { check.runner.first_call(); }); },
      [&] {
        output_copies given = call_reference(true);
        answer_ = {reference_->runner.variant().name, std::move(given)};
        is_checking_ =
            !answer_.outputs || !answer_.outputs->empty();  // a function may return nothing
        return answer_.outputs && is_checking_;
      },
      [&](output_check& check, const output_copies& got) { judge_first_call(check, got); });
  checks_later_calls_ = is_checking_ && !context_.options.once && reference_->runner.stands() &&
                        !rivals().empty() && reference_repeats();
  follow_the_reference();
  if (!checks_later_calls_) return;
  for (output_check& check : checks_) {
    if (check.runner.is_timed()) check.watch(answer_);
  }
}

// For a variant whose timed calls could not each be checked. These calls can, and must take as
// long.
void referee::check_whole_calls(output_check& check) {
  variant_runner& runner = check.runner;
  duration quickest = duration::max();
  for (int i = 0; i < (context_.options.strict ? strict_checks : usual_checks); ++i) {
    const output_copies got =
        check.call([&] { quickest = std::min(quickest, runner.time_one_call()); });
    if (!check.passes(got, answer_, "its first call was right, but after the timed ones ")) return;
    // A call that is slow by chance must not count, so only a quick one ends this early.
    if (!context_.options.strict && !runner.is_far_slower(quickest, runner.usual_reading())) return;
  }
  if (!runner.is_far_slower(quickest, runner.usual_reading())) return;
  runner.refuse(
      refusal::hidden_work,
      text("a call that has to give the output takes {}, but the timed calls took {}. They skip "
           "work, or find it done; in-place work needs a .reset(), and a download a .poison().",
           time_text(quickest), time_text(runner.usual_reading())));
}

// Returned memory may be the user's own, so it cannot be poisoned to see whether it is written.
void referee::check_lasting_outputs(output_check& check) {
  const std::vector<region> lasting = check.lasting_outputs();
  if (lasting.empty()) return;
  const variant_runner& runner = check.runner;
  const bool cannot_write = !runner.timer && std::ranges::any_of(lasting, [&](const region& one) {
    return one.on_gpu != nullptr ||
           runner.usual_reading() < static_cast<double>(one.bytes.size()) * fastest_write_of_a_byte;
  });
  if (doubt& so_far = doubts_[&runner]; !so_far.is_grave) so_far = {stored_doubt, cannot_write};
}

// False if the values are not new.
bool referee::draw_inputs(int draw, bool flip_signs) {
  if (runners_[0].variant().function.draw_arguments) return inputs_->draw_arguments();
  std::random_device secret;
  const std::uint64_t seed = std::uint64_t{secret()} << 32 | secret();
  if (std::ranges::none_of(runners_, [](auto& r) { return bool(r.variant().refill.run); })) {
    inputs_->draw(seed, flip_signs);
  } else {
    inputs_->draw_by([&] {
      for (variant_runner& runner : runners_) runner.run_untimed(runner.variant().refill);
    });
  }
  if (draw > 0) inputs_->move();
  return true;
}

// A draw leaves the host's caches and allocators cold, which slows the next call of an honest
// variant too. This is such a call, but on values that the variant has just seen.
duration referee::time_after_a_draw(output_check& check) {
  variant_runner& runner = check.runner;
  duration quickest = duration::max();
  for (int i = 0; i < usual_checks; ++i) {
    check.call([&] { runner.run_untimed(runner.variant().body); });
    draw_inputs(0, false);
    inputs_->put_back();
    check.call([&] { quickest = std::min(quickest, runner.time_one_call()); });
  }
  return runner.stands() ? quickest : duration{};
}

// Chance can slow a call, but not the same one of every draw.
void referee::check_fresh_times(output_check& check, const fresh_times& times,
                                double reference_slowed) {
  variant_runner& runner = check.runner;
  const duration usual = runner.usual_reading();
  duration cold{};
  const auto remembers = [&](auto& took) {
    return runner.is_far_slower(took[0], std::max(took[1], cold));
  };
  // A variant that forgets now and then shows one sign on some draws, and the other on the rest.
  const auto is_suspect = [&] {
    return std::ranges::count_if(times, [&](auto& took) {
             return remembers(took) || runner.is_far_slower(took[1] / reference_slowed, usual);
           }) >= std::max<std::ptrdiff_t>(usual_checks, std::ssize(times) - 2);
  };
  if (!is_suspect()) return;
  // Gated events hold none of the host's time, so there the GPU was given more to do.
  if (!runner.timer || runner.timer->timed_by() != method::gated_events)
    cold = time_after_a_draw(check);
  if (!is_suspect()) return;
  const auto [first, again] = times[0];
  runner.refuse(
      refusal::hidden_work,
      remembers(times[0])
          ? text("it takes {} on new inputs and {} on the same ones again, so it remembers its "
                 "answers.",
                 time_text(first), time_text(again))
          : text("it takes {} on the given inputs but {} on fresh ones, so it is quick only on "
                 "those. If such inputs are the real ones, draw more with a .refill().",
                 time_text(usual), time_text(again)));
}

void referee::check_fresh_inputs() {
  std::minstd_rand order(std::random_device{}());
  const int draws = context_.options.strict ? strict_checks : usual_checks;
  std::map<output_check*, fresh_times> times;
  double reference_slowed = 1;  // since any variant may take longer on other values
  bool answer_moved = false;
  const auto call_twice = [&](output_check& check) {
    output_copies first;
    for (duration& time : times[&check].emplace_back()) {
      inputs_->restore_all();
      output_copies got = check.call([&] { time = check.runner.time_one_call(); });
      if (!first) first = std::move(got);
    }
    return first;
  };
  for (int draw = 0; draw < draws && !rivals().empty() && reference_->runner.stands(); ++draw) {
    const bool flip_signs = draw >= usual_checks && draw % 2 == 1;
    if (!draw_inputs(draw, flip_signs)) continue;
    inputs_are_fresh_ = true;
    std::vector<output_check*> standing = rivals();
    std::ranges::shuffle(standing, order);
    right_answer fresh;
    const auto ask_reference = [&] {
      variant_runner& runner = reference_->runner;
      output_copies given = !runner.is_timed() ? call_reference(false) : reference_->call([&] {
        reference_slowed =
            std::max(reference_slowed, runner.time_one_call() / runner.usual_reading());
      });
      fresh = {answer_.given_by, std::move(given)};
      if (!fresh.outputs) return false;
      answer_moved |= !reference_->difference(answer_.outputs, fresh).empty();
      if (!fresh.has_nan) return true;
      if (!flip_signs)
        refuse_all(text("{} gives NaN on the fresh inputs. Give a .refill() that draws valid ones.",
                        answer_.given_by));
      return false;
    };
    rivals_first(standing, call_twice, ask_reference, [&](output_check& check, auto& got) {
      if (check.passes(got, fresh, "it is right on the given inputs, but on fresh ones ") &&
          !check.passes_a_constant(fresh))
        doubts_.erase(&check.runner);
    });
  }
  inputs_->put_back();
  for (output_check* check : rivals()) {
    if (!answer_moved && !inputs_->empty())
      doubts_.try_emplace(&check->runner,
                          doubt{inputs_are_fresh_ ? unmoved_doubt : repeated_doubt});
    check_fresh_times(*check, times[check], reference_slowed);
  }
}

void referee::check_after_timing() {
  if (!checks_later_calls_) return;
  follow_the_reference();
  for (output_check* check : rivals()) {
    if (!check->saw_every_call() || check->runner.variant().download.run) check_whole_calls(*check);
  }
  const bool has_inputs = !inputs_->empty() || std::ranges::any_of(runners_, [](auto& r) {
    return r.variant().refill.run || r.variant().function.draw_arguments;
  });
  if (has_inputs && !std::exchange(drew_inputs_, true)) check_fresh_inputs();
  for (output_check* check : rivals()) {
    if (!inputs_are_fresh_ && check->runner.variant().function.returned)
      check_lasting_outputs(*check);
  }
  follow_the_reference();
}

referee::doubt referee::doubt_about(const variant_runner& runner) const {
  return doubts_.contains(&runner) ? doubts_.at(&runner) : doubt{};
}

}  // namespace kerntime
