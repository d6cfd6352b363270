// Host code, allocation and copies that a label does not claim.

#include "audit/rules/verdict.hpp"
#include "base/format.hpp"
#include "base/units.hpp"

namespace kerntime {

// A little host work for each launch is part of launching, as under an interpreter.
bool verdict::is_host_time_launching() const {
  const nanos usual = found_.clock.events ? 100us : 30us;
  const bool is_cold = case_.result->in_script && inside_.submissions == inside_.laps &&
                       inside_.submitted.copies == 0;
  return holds_.host < (is_cold ? slowest_launch() : usual) * inside_.submissions;
}

void verdict::includes_host_work() {
  const nanos host = is_host_time_launching() ? 0ns : holds_.host - holds_.mpi;
  const bool claims_kernel = said_.very_kernel && inside_.submitted.kernels > 0;
  const bool idles = found_.clock.events && inside_.submitted.kernels > 0;
  const bool claims_work = (said_.gpu || said_.copy) && inside_.submitted.count() > 0 &&
                           holds_.allocation + host > slowest_launch() * inside_.submissions;
  if (!(claims_kernel || idles || claims_work) || inside_.missed.count() > 0 ||
      share(holds_.allocation + host) < 0.5 || has("too-short") || has("one-time-cost"))
    return;
  // The GPU's time may fairly be end to end, and a script's libraries spend much on the host.
  const bool is_hardly_gpu = said_.gpu && inside_.submitted.kernels > 0 &&
                             !case_.result->in_script && share(host) >= nearly_all;
  const bool is_hardly_copy =
      said_.copy && inside_.submitted.kernels == 0 && share(holds_.allocation + host) >= nearly_all;
  const bool matters = claims_kernel || is_hardly_gpu || is_hardly_copy;
  const char* claim = claims_kernel ? "a kernel's" : said_.copy ? "a copy's" : "the GPU's";
  add("includes-host-work", cause::other_work, matters,
      text("{} {} of it is {}. {}",
           idles && !matters ? "Events count the time that the GPU stands idle, and"
                             : text("Its label claims {} time, but", claim),
           say_.time(std::max(holds_.allocation, host)),
           holds_.allocation > host ? "allocating or freeing memory" : "host code",
           matters ? text("Move that before {}.", say_.at_start())
           : idles ? text("Move that before {}, or time many launches at once.", say_.at_start())
                   : "That is fair only for an end-to-end figure."),
      {{said_.total || said_.allocation || said_.host, "its label allows for that"}});
}

// A thread that never blocked cannot have left the work to another thread or process.
void verdict::holds_no_gpu_work() {
  const lap& first = found_.laps[0];
  if (!said_.gpu || !said_.is_bare || !case_.traces_cuda ||
      inside_.submissions + inside_.waits > 0 || share(holds_.host) < nearly_all || first.slept ||
      !first.sleeps_known || has("too-short"))
    return;
  add("includes-host-work", cause::other_work, true,
      "Its label claims the GPU's time, but it holds only host code. Check that the label and "
      "the timed code belong together.");
}

void verdict::includes_transfers() {
  if (inside_.submitted.kernels == 0 || inside_.missed.copies > 0 ||
      share(holds_.copies) < noticeable)
    return;
  const bool claims_kernel_alone =
      (said_.very_kernel || (said_.computing && share(holds_.copies) >= nearly_all)) &&
      !said_.copy && !said_.total;
  const std::string fix = claims_kernel_alone
                              ? text(", but its label claims {}. To time that,",
                                     said_.very_kernel ? "a kernel's time" : "the computing")
                              : ". That is fair for an end-to-end figure; for the kernels alone,";
  add("includes-transfers", cause::other_work, claims_kernel_alone && share(holds_.copies) >= 0.5,
      text("Copies are {} of it ({}){} move the copies outside.",
           percent_text(std::min(share(holds_.copies), 1.0)), say_.time(holds_.copies), fix));
}

}  // namespace kerntime
