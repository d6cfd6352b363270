#include "collect/spool_reader.hpp"

#include <unistd.h>

namespace kerntime {
namespace {

constexpr u64 bytes_at_a_time = 2 << 20;

}  // namespace

bool read_spool(const spool_folder& spool, u64 offset, void* into, std::size_t bytes) {
  return pread(spool.records().number(), into, bytes, static_cast<off_t>(offset)) ==
         static_cast<ssize_t>(bytes);
}

spool_reader::spool_reader(spool_folder& spool, listener told)
    : spool_(spool), told_(std::move(told)), next_(spool.control().page_bytes) {}

bool spool_reader::read_towards(u64 end) {
  u64 described_until = 0;
  for (const u64 offset : std::exchange(unfilled_, {})) {
    if (offset >= described_until) described_until = offset + take_part(offset);
  }
  next_ = std::max(next_, described_until);
  for (const u64 stop = std::min(end, next_ + bytes_at_a_time); next_ < stop;)
    next_ += take_part(next_);
  for (auto& [offset, block] : open_blocks_) read_block(offset, block);
  return next_ >= end;
}

// Gives the number of bytes to pass over.
u64 spool_reader::take_part(u64 offset) {
  const u64 page_bytes = spool_.control().page_bytes;
  const auto type = part_at<spool::part_type>(spool_, offset);  // which is written last
  const auto part = part_at<spool::part_header>(spool_, offset);
  const bool is_process = type == spool::part_type::process;
  const bool is_described =
      type != spool::part_type::unused && part.offset == offset &&
      (is_process ? part_at<spool::process_header>(spool_, offset).is_filled_in
                  : processes_.contains(part.process));
  if (!is_described) {
    unfilled_.push_back(offset);
    return page_bytes;
  }
  if (is_process && processes_.try_emplace(part.process, process_parts{offset, {}}).second) {
    told_.begin_process(part.process, header_of(part.process));
  } else if (type == spool::part_type::thread) {
    processes_[part.process].statuses.push_back(offset);
  } else if (type == spool::part_type::block) {
    const auto earlier = part_at<u64>(spool_, offset + offsetof(spool::block, follows));
    if (auto done = open_blocks_.extract(earlier)) {
      read_block(earlier, done.mapped());
      done_blocks_[earlier] = done.mapped().bytes;
    }
    open_blocks_[offset] = {part.process, part.bytes};
  }
  return std::max<u64>(part.bytes, page_bytes);
}

void spool_reader::read_block(u64 offset, open_block& block) {
  const u32 size = std::min<u32>(part_at<u32>(spool_, offset + offsetof(spool::block, size)),
                                 sizeof(spool::block::data));
  if (size <= block.read) return;
  entries_.resize(size - block.read);
  if (!read_spool(spool_, offset + offsetof(spool::block, data) + block.read, entries_.data(),
                  entries_.size()))
    return;
  block.read = size;
  told_.take_entries(block.process, block.tid, entries_);
}

void spool_reader::free_blocks() {
  for (auto at = done_blocks_.begin(); at != done_blocks_.end();) {
    const u64 first = at->first;
    u64 end = first;
    for (; at != done_blocks_.end() && at->first == end; ++at) end += at->second;
    spool_.free_bytes(first, end - first);
  }
  done_blocks_.clear();
}

spool::process_header spool_reader::header_of(u32 process) const {
  return part_at<spool::process_header>(spool_, processes_.at(process).header);
}

std::vector<spool::thread_status> spool_reader::statuses_of(u32 process) const {
  std::vector<spool::thread_status> statuses;
  for (const u64 offset : processes_.at(process).statuses)
    statuses.push_back(part_at<spool::thread_status>(spool_, offset));
  return statuses;
}

}  // namespace kerntime
