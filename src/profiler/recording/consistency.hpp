#pragma once

#include "recording/recording.hpp"

namespace kerntime {

inline constexpr nanos longest_run = 24h * 400;

// Refuses, as damage, any index or time that would be unsafe to analyse.
class consistency_check {
 public:
  // `latest` bounds the times of rows.
  consistency_check(const recording& recorded, const std::string& path, nanos latest)
      : recorded_(recorded), path_(path), latest_(latest) {}

  // All of `recorded`.
  void whole() const;

  // Each gives the sum of the durations, which is far from overflow.
  nanos rows(const std::vector<call_row>& calls, nanos earliest) const;
  nanos rows(const std::vector<op_row>& ops) const;
  nanos rows(const std::vector<range_row>& ranges) const;
  nanos rows(const std::vector<span_row>& spans) const;
  nanos rows(const std::vector<migration_row>& migrations) const;
  nanos rows(const std::vector<elapsed_row>& elapsed) const;
  nanos rows(const std::vector<sample_row>& samples) const;

  void index(u64 value, u64 size) const { expect(value < size, "a record refers to nothing"); }
  void total(nanos sum) const { expect(sum < never, bad_time); }

 private:
  static constexpr const char* bad_time = "a time lies outside the run";
  static constexpr const char* bad_order = "records are out of order";

  void expect(bool holds, const char* otherwise) const {
    if (!holds) refuse(otherwise);
  }
  [[noreturn]] void refuse(const char* flaw) const;
  void string(string_id id) const { index(id, recorded_.strings.size()); }
  void stack(stack_id id) const { index(id, recorded_.frames.size()); }
  void moment(nanos time) const { expect(time >= 0ns && time <= latest_, bad_time); }
  template <class Row>
  nanos times(const std::vector<Row>& rows) const;
  void shared_tables() const;
  void check(const process_record& process) const;
  void check(const thread_record& thread) const;

  const recording& recorded_;
  const std::string& path_;
  nanos latest_;
};

}  // namespace kerntime
