#include "collect/collector.hpp"

#include <thread>

namespace kerntime {
namespace {

// A helper, such as Python's resource tracker, leaves just after the program that it served.
constexpr nanos time_to_leave = 250ms;

}  // namespace

collector::collector(spool_folder& spool, journal& out)
    : spool_(spool),
      shared_(out, spool.control()),
      reader_(spool, {[this](u32 id, const spool::process_header& header) {
                        const auto number = static_cast<u32>(processes_.size());
                        processes_.emplace_back(
                            id, std::make_unique<collected_process>(shared_, number, header));
                        by_number_[id] = processes_.back().second.get();
                      },
                      [this](u32 id, u32& tid, std::string_view entries) {
                        by_number_[id]->take(tid, entries);
                      }}) {}

void collector::collect(const run_state& run, const std::function<void()>& write_chunk,
                        const progress_report& told) {
  const auto read_all = [&] {
    const u64 end = spool_.control().bytes_used;
    while (!reader_.read_towards(end)) {
      write({run.pid, whole_until_, 0, 0, {}, true}, true);
      write_chunk();
      if (run.unfinished) reader_.free_blocks();
      if (told) told("collecting", reader_.share_read(end));
    }
  };
  read_all();
  if (!run.unfinished) {
    let_helpers_leave();
    read_all();
  }
  follow_samples(run.unfinished);
  write(run, false);
  write_chunk();
  if (run.unfinished) reader_.free_blocks();
  whole_until_ = run.wall;
}

void collector::follow_samples(bool goes_on) {
  std::vector<sampled_process> watched;
  for (const auto& [id, process] : processes_) {
    const process_row& info = process->spooled_info();
    if (!goes_on || info.ended == ending::exited) continue;
    const spool::process_header header = reader_.header_of(id);
    if (header.own_address != 0 && header.info.cut == cut_reason::none && is_running(info.pid))
      watched.push_back({header, reader_.status_offsets(id)});
  }
  for (const host_sample& sample : sampler_.exchange(std::move(watched)))
    by_number_[sample.process]->take(sample);
}

void collector::let_helpers_leave() {
  const nanos deadline = spool_.now() + time_to_leave;
  for (const auto& [id, process] : processes_) {
    const process_row info = reader_.header_of(id).info;
    if (info.ended == ending::exited || info.cuda == cuda_state::traced) continue;
    while (is_running(info.pid) && spool_.now() < deadline) std::this_thread::sleep_for(2ms);
  }
}

void collector::write(const run_state& run, bool has_backlog) {
  const spool::control& control = spool_.control();
  shared_.out.shared.run = {run.wall,
                            run.exit_code,
                            run.signal,
                            static_cast<u64>(control.realtime_origin.count()),
                            shared_.out.string(KERNTIME_VERSION),
                            spool_.limit(),
                            control.watch_output,
                            control.processes_lost,
                            control.recorder_loaded,
                            run.unfinished,
                            control.is_stretch,
                            control.light};

  // A process that calls exec begins again under the same pid.
  std::vector<nanos> replaced_at(processes_.size(), never);
  std::map<u32, std::size_t> earliest_image;
  for (std::size_t i = processes_.size(); i-- > 0;) {
    const auto& [id, process] = processes_[i];
    process->look_at(reader_.header_of(id), reader_.statuses_of(id));
    const auto [later, is_last] = earliest_image.try_emplace(process->spooled_info().pid, i);
    if (!is_last)
      replaced_at[i] = processes_[std::exchange(later->second, i)].second->spooled_info().start;
  }
  const auto first = earliest_image.find(run.pid);
  const collected_process::occasion when{run, has_backlog, spool_.now(), threads_written_};
  for (std::size_t i = 0; i < processes_.size(); ++i)
    processes_[i].second->write(when, replaced_at[i],
                                first != earliest_image.end() && first->second == i);
}

}  // namespace kerntime
