#include "analysis/advice/wording.hpp"

#include "base/format.hpp"
#include "base/strings.hpp"
#include "base/units.hpp"
#include "cuda/kernel_names.hpp"
#include "cuda/limits.hpp"

namespace kerntime {
namespace {

constexpr std::size_t other_lines_named = 4;

struct fixes {
  std::string_view library;
  std::string_view read_back, upload, wait, allocate, pin, overlap, graph, host, compile = {};
};

// An empty fix is taken from the second row, which is for any other script.
constexpr std::array all_fixes{
    fixes{"c++", "Keep the value on the GPU, and copy it back only every so many steps.",
          "Pass the value as a kernel's argument, or copy it with cudaMemcpyAsync.",
          "Work on one stream already runs in order, so wait once, after the loop.",
          "Allocate once before the loop and reuse the memory, or use cudaMallocAsync.",
          "Allocate the host's buffer with cudaMallocHost.",
          "Use two pinned buffers on two streams, with cudaMemcpyAsync, so that one step's copy "
          "runs beside another's kernels.",
          "Capture them in a CUDA graph (cudaStreamBeginCapture) and replay that, or fuse the "
          "kernels.",
          "Do that work on the GPU, before the loop, or on another thread."},
    fixes{"", "Keep the value on the GPU, and read it only every so many steps.",
          "Make the value on the GPU, or copy it once before the loop.",
          "Work on one stream already runs in order, so wait once, after the loop.",
          "Make the arrays once before the loop, and reuse them.",
          "Keep the host's data in pinned memory.",
          "Copy the next step's data from pinned memory on a second stream.",
          "Capture them in a CUDA graph and replay that, or fuse the kernels.",
          "Do that work on the GPU, before the loop, or in another process.",
          "Keep the shapes and types the same from step to step, as by padding."},
    fixes{"torch", "Keep the tensor on the GPU (.detach()), and read it only every so many steps.",
          "Make the tensor on the GPU, or pin it and copy it with non_blocking=True.", "",
          "Leave the memory with PyTorch's allocator: do not call torch.cuda.empty_cache() or pin "
          "new memory in the loop.",
          "Pin the tensor once with .pin_memory(), or give the DataLoader pin_memory=True.",
          "Copy the next batch from pinned memory with non_blocking=True, on a second "
          "torch.cuda.Stream.",
          "Capture the step with torch.cuda.graph, or use torch.compile(mode=\"reduce-overhead\"). "
          "Both need shapes that do not change.",
          "Do that work on the GPU, before the loop, or in a DataLoader's workers (num_workers).",
          "Keep the shapes the same from step to step, as by padding. If it is attention, "
          "torch.backends.cuda.enable_cudnn_sdp(False) picks kernels that need no compiling."},
    fixes{"jax", "", "", "Call .block_until_ready() once, after the loop.", "", "", "",
          "Put the whole step under jax.jit, or the loop under jax.lax.scan.", ""},
    fixes{"cupy", "", "", "", "Leave the memory in CuPy's pool, and reuse the arrays.",
          "Make the host's array with cupyx.empty_pinned.", "",
          "Capture them with Stream.begin_capture and launch the graph, or use cupy.fuse.", ""},
    fixes{"numba", "", "", "", "Make the device arrays once before the loop, and reuse them.",
          "Make the host's array with numba.cuda.pinned_array.", "", "", ""}};

std::string_view fixes::*fix_for_wait(const culprit& one) {
  return one.reads_back ? &fixes::read_back : (one.bytes > 0 ? &fixes::upload : &fixes::wait);
}

class advice_writer {
 public:
  advice_writer(const code_change& made, const run_facts& run, const user_lines& lines,
                const advice_setting& setting)
      : made_(made), run_(run), lines_(lines), steps_(setting.steps), setting_(setting) {
    for (const culprit& one : made.culprits) {
      all_.time += one.time;
      all_.count += one.count;
      all_.bytes += one.bytes;
    }
  }

  advice write() const {
    switch (made_.what) {
      case cause::wait:
        return on_wait();
      case cause::allocation:
        return at_first(
            "allocation-in-loop",
            text("Memory is allocated or freed {}. That is slow, and freeing waits for the GPU.",
                 how_often(all_.count)),
            &fixes::allocate);
      case cause::pageable:
        return at_first(
            "pageable-copies",
            text("{} through pageable memory, at {}/s. Pinned memory {} {}/s.", copies(),
                 bytes_text(speed()), made_.is_speed_assumed ? "is assumed to reach" : "reaches",
                 bytes_text(made_.pinned_speed)),
            &fixes::pin);
      case cause::overlap:
        return at_first("copies-could-overlap", copies() + ", and the kernels wait for that.",
                        &fixes::overlap);
      case cause::compiling:
        return at_first(
            "compiling-in-loop",
            text("{} compiles or loads new code {}.", subject(), how_often(first().count)),
            &fixes::compile);
      case cause::launches:
        return on_launches();
      case cause::host:
        return on_host_work();
      case cause::kernel:
        break;
    }
    const std::string finding = text("{} is most of the GPU's work.",
                                     abbreviated(readable_name(run_.string(made_.kernel)), 60));
    return {"dominant-kernel",
            {},
            made_.limit != nullptr
                ? text("{} It {}. {}", finding, verdict_text(*made_.limit), made_.limit->advice)
                : finding +
                      " The gain is what halving its time would give; --counters says how much it "
                      "can gain.",
            lines_.at(first().path)};
  }

 private:
  const culprit& first() const { return made_.culprits[0]; }
  double speed() const {
    return 1e9 * static_cast<double>(all_.bytes) / as_double(all_.time + 1ns);
  }
  nanos each_step(nanos time) const { return per(time, std::max<u64>(steps_, 1)); }
  const char* in_each_step() const { return steps_ > 0 ? " in each step" : ""; }

  bool is_in_most_steps(u64 count) const { return steps_ > 0 && 3 * count >= 2 * steps_; }

  std::string how_often(u64 count) const {
    if (steps_ == 0) return counted(count, "time");
    const auto rounded = [](u64 part, u64 whole) { return (part + whole / 2) / whole; };
    if (!is_in_most_steps(count))
      return text("once in {} steps", count_text(rounded(steps_, count)));
    return rounded(count, steps_) == 1 ? "in every step"
                                       : counted(rounded(count, steps_), "time") + in_each_step();
  }

  std::string copies() const {
    return text(
        "{} are copied{}",
        bytes_text(static_cast<double>(all_.bytes) / static_cast<double>(std::max<u64>(steps_, 1))),
        in_each_step());
  }

  std::string_view fix(std::string_view fixes::*which) const {
    if (which == &fixes::wait && made_.may_guard)
      return "If it is there to order two streams, let one of them wait for an event instead. If "
             "it guards a buffer that the host refills, use two buffers. Otherwise wait once, "
             "after the loop.";
    if (which == &fixes::host && !is_in_most_steps(first().count))
      return "Make that quicker, or do it while the GPU works.";
    if (which == &fixes::overlap && steps_ == 0)
      return "Split the data into parts, and copy one from pinned memory on a second stream while "
             "the kernels work on another.";
    const bool is_script = std::ranges::any_of(run_.recorded.processes, [](auto& process) {
      return process.info.interpreter && process.info.cuda == cuda_state::traced;
    });
    const auto used =
        is_script ? lines_.sites.script_libraries() : std::vector<std::string_view>{"c++"};
    const auto own = std::ranges::find(all_fixes, used.size() == 1 ? used[0] : "", &fixes::library);
    return own == all_fixes.end() || ((*own).*which).empty() ? all_fixes[1].*which : (*own).*which;
  }

  std::string line_name(path_id path, path_id seen_from) const {
    return line_name(lines_.at(path).where, seen_from);
  }

  std::string line_name(const source_location& where, path_id seen_from) const {
    if (where.line == 0) return where.function;
    return where.file == lines_.at(seen_from).where.file
               ? text("line {}", where.line)
               : text("{}:{}", file_name(where.file), where.line);
  }

  std::string other_lines() const {
    std::vector<std::string> names;
    for (const culprit& one : std::span(made_.culprits).subspan(1)) {
      if (names.size() < other_lines_named)
        names.push_back(one.path != 0 ? line_name(one.path, first().path) : run_.string(one.call));
    }
    std::erase(names, "");
    if (names.empty()) return "";
    const std::string all =
        joined(names, ", ") + (made_.culprits.size() > other_lines_named + 1 ? " and others" : "");
    const auto differs = std::ranges::find_if(made_.culprits, [&](const culprit& one) {
      return made_.what == cause::wait && fix_for_wait(one) != fix_for_wait(first());
    });
    if (differs == made_.culprits.end()) return text(" The gain needs the same change at {}.", all);
    return text(
        " The gain also needs the wait at {} to go. For {}: {}", all,
        differs->path != 0 ? line_name(differs->path, first().path) : run_.string(differs->call),
        fix(fix_for_wait(*differs)));
  }

  advice at_first(const char* kind, const std::string& finding,
                  std::string_view fixes::*which) const {
    return {kind, {}, text("{} {}{}", finding, fix(which), other_lines()), lines_.at(first().path)};
  }

  std::string subject() const {
    const std::string inside = lines_.library_call(first().stack);
    return first().path == 0 ? run_.string(first().call) : (inside.empty() ? "It" : inside);
  }

  advice on_wait() const {
    advice given = at_first("blocking-call-in-loop",
                            text("{} waits for the GPU {}, and the GPU then waits for the host.",
                                 subject(), how_often(first().count)),
                            fix_for_wait(first()));
    if (setting_.timer != nullptr)
      given.message += text(
          " The timer that stops at {} would then miss the GPU's work, so time the whole "
          "loop instead, with a wait before its stop.",
          line_name(setting_.timer->where, first().path));
    if (setting_.reads_events)
      given.message +=
          " Events are read after that wait, so give each step its own, and read them after the "
          "loop.";
    return given;
  }

  // It names the innermost line under which most of the launching lies, but none outside the loop.
  advice on_launches() const {
    std::map<path_id, nanos> under;
    for (const culprit& one : made_.culprits) {
      for (path_id path = one.path; path != 0; path = lines_.caller(path)) under[path] += one.time;
    }
    path_id named = 0;
    for (;;) {
      std::pair<nanos, path_id> heaviest{};
      for (const auto& [path, time] : under) {
        if (lines_.caller(path) == named) heaviest = std::max(heaviest, {time, path});
      }
      const bool is_outside = lines_.common(named, setting_.around_loop) == named;
      if (heaviest.second == 0 || (!is_outside && ratio(heaviest.first, all_.time) < 0.7)) break;
      named = heaviest.second;
    }
    return {"launch-bound",
            {},
            text("The GPU waits while the host launches {}, which take it {} each. {}",
                 all_.count < 2 * steps_
                     ? "the steps' kernels one by one"
                     : counted(all_.count / std::max<u64>(steps_, 1), "kernel") + in_each_step(),
                 duration_text(per(all_.time, all_.count)), fix(&fixes::graph)),
            lines_.at(named)};
  }

  advice on_host_work() const {
    const std::string where =
        first().path == 0 ? "between CUDA calls"
        : first().until != 0 && first().until != first().path
            ? text("between this line and {}", line_name(first().until, first().path))
            : "on this line";
    const std::string length = steps_ == 0 || is_in_most_steps(first().count)
                                   ? duration_text(each_step(first().time)) + in_each_step()
                                   : text("{}, {}", duration_text(per(first().time, first().count)),
                                          how_often(first().count));
    return at_first("host-work",
                    text("The host works {} for {}, and the GPU runs out of work.", where, length),
                    &fixes::host);
  }

  const code_change& made_;
  const run_facts& run_;
  const user_lines& lines_;
  u64 steps_;
  const advice_setting& setting_;
  culprit all_;
};

}  // namespace

advice advice_to_make(const code_change& made, const run_facts& run, const user_lines& lines,
                      const advice_setting& setting) {
  return advice_writer(made, run, lines, setting).write();
}

}  // namespace kerntime
