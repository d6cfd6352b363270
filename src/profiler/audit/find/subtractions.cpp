#include "audit/find/subtractions.hpp"

#include "audit/find/script_lines.hpp"
#include "base/strings.hpp"

namespace kerntime {
namespace {

constexpr int most_wrappers = 2;
constexpr u32 lines_to_a_difference = 30;

// What one of the user's lines near a read does with it.
struct line_use {
  site_id read = 0;
  std::vector<std::string> sets;
  std::string subtracts;
  bool is_stopwatchs = false;  // a call that starts or stops one stands for both
};

line_use use_at(site_id frame, site_id callee, site_id read, const site_tree& sites) {
  const std::string& code = sites.code(frame);
  const std::vector<std::string_view> set = variables_set_by(code);
  line_use use{read, {set.begin(), set.end()}, std::string(variable_subtracted_by(code))};
  const read_purpose purpose = sites.purpose(read, frame);
  if (purpose == read_purpose::unknown || !use.subtracts.empty()) return use;
  std::string stopwatch = stopwatch_used_by(code, sites.location(callee).function);
  if (stopwatch.empty()) return use;
  if (purpose == read_purpose::stop) return {read, use.sets, std::move(stopwatch), true};
  use.sets.push_back(std::move(stopwatch));
  return use;
}

// By frame, for those that read the clock at just one place.
std::map<site_id, line_use> uses_by_frame(const read_sequence& sequence, const site_tree& sites) {
  std::set<site_id> seen;
  std::map<site_id, line_use> uses;
  for (const read_row* row : sequence.reads) {
    const site_id read = sites.site_of(row->stack);
    if (!seen.insert(read).second || !sites.could_be_timer(read)) continue;
    site_id frame = sites.nearest_users(read), callee = read;
    for (int i = 0; i <= most_wrappers && frame != 0; ++i) {
      const auto [entry, is_new] = uses.try_emplace(frame);
      entry->second = is_new ? use_at(frame, callee, read, sites) : line_use{};
      callee = std::exchange(frame, sites.user_caller(frame));
    }
  }
  std::erase_if(uses, [](const auto& entry) { return entry.second.read == 0; });
  return uses;
}

// Follows the variables through one thread's reads, which it numbers from 1.
class variable_follower {
 public:
  variable_follower(const read_sequence& sequence, const site_tree& sites)
      : sequence_(sequence), sites_(sites) {
    const std::map<site_id, line_use> lines = uses_by_frame(sequence, sites);
    for (const auto& [frame, line] : lines) {
      if (!line.subtracts.empty())
        functions_[sites_.call_of(frame)].variables[line.subtracts].name = line.subtracts;
    }
    for (const auto& [frame, line] : lines) {
      if (functions_.contains(sites_.call_of(frame))) add_use(frame, line);
    }
  }

  std::vector<subtraction> follow() && {
    for (std::size_t number = 1; !uses_.empty() && number <= sequence_.reads.size(); ++number) {
      for (auto [at, end] = uses_.equal_range(sites_.site_of(row(number).stack)); at != end; ++at)
        take(at->second, number);
    }
    std::vector<subtraction> found;
    for (auto& [read, one] : uses_) {
      if (!one.is_spoilt && !one.found.starts.empty() && !source_belies(one))
        found.push_back(std::move(one.found));
    }
    return found;
  }

 private:
  struct use;
  struct variable {
    std::string name;
    std::set<u32> lines;  // whose reads set it
    std::size_t set_at = 0;
    const use* set_by = nullptr;
    bool is_unread = false, was_overwritten = false;
  };
  struct function {
    std::map<std::string, variable> variables;
    std::size_t unknown_use_at = 0;
  };
  struct use {
    function* in;
    site_id frame;
    std::vector<variable*> sets;
    variable* subtracts;
    bool is_stopwatchs, is_a_stop_too;
    std::size_t indent, scope_indent;
    subtraction found;
    u32 line_of_start = 0;  // of its first lap
    std::size_t stopped_at = 0;
    bool is_spoilt = false;
  };

  const read_row& row(std::size_t number) const { return *sequence_.reads[number - 1]; }

  void add_use(site_id frame, const line_use& line) {
    function& in = functions_.at(sites_.call_of(frame));
    const std::string& code = sites_.code(frame);
    if (!line.subtracts.empty() && is_a_condition(code)) return;
    std::vector<variable*> sets;
    for (const std::string& name : line.sets) {
      if (in.variables.contains(name)) sets.push_back(&in.variables.at(name));
    }
    for (variable* set : sets) set->lines.insert(sites_.line(frame));
    const bool partial = sequence_.cut_sites.contains(line.read);
    uses_.emplace(line.read,
                  use{&in,
                      frame,
                      std::move(sets),
                      line.subtracts.empty() ? nullptr : &in.variables.at(line.subtracts),
                      line.is_stopwatchs,
                      is_subtracted_from(frame, line.sets, sites_),
                      indent_of(code),
                      declares_its_variable(code) ? indent_of(code) : 0,
                      {{}, {}, {sequence_.clock, 0, line.read, 1, partial, {}}}});
  }

  void take(use& one, std::size_t number) {
    if (one.subtracts != nullptr) stop(one, number);
    for (variable* set : one.sets) {
      set->was_overwritten |= std::exchange(set->is_unread, true) && set->set_by == &one;
      set->set_at = number, set->set_by = &one;
    }
    if (one.subtracts == nullptr && one.sets.empty()) one.in->unknown_use_at = number;
  }

  void stop(use& one, std::size_t number) {
    const std::size_t set_at = one.subtracts->set_at;
    const use* set_by = one.subtracts->set_by;
    one.subtracts->is_unread = false;
    // A stop may start its stopwatch again, or be the outer one of two that nest.
    if (one.is_stopwatchs) one.subtracts->set_at = 0;
    const bool is_fresh =
        set_at > std::max(std::exchange(one.stopped_at, number), one.in->unknown_use_at);
    // An inner block may have a variable of the same name.
    one.is_spoilt |=
        !is_fresh || set_by->scope_indent > one.indent || row(number).value < row(set_at).value;
    if (one.is_spoilt) return;
    const site_id start = sites_.site_of(row(set_at).stack);
    if (one.found.starts.empty())
      one.found.paired.start = start, one.line_of_start = sites_.line(set_by->frame);
    one.found.starts.insert(start);
    if (!set_by->is_a_stop_too) one.found.only_starts.insert(start);
    one.found.paired.laps.push_back(lap_between(sequence_.thread, row(set_at), row(number)));
  }

  // A line that reads no clock may change the variable. And where the function pauses, a start that
  // seemed to be thrown away may be that of another call.
  bool source_belies(const use& one) const {
    const auto between = sites_.code_near(one.frame, one.line_of_start, sites_.line(one.frame));
    return std::ranges::any_of(between, [&](const auto& entry) {
      const auto& [line, code] = entry;
      if (line == sites_.line(one.frame) || one.subtracts->lines.contains(line)) return false;
      return (one.subtracts->was_overwritten && may_suspend(code)) ||
             changes_variable(code, one.subtracts->name);
    });
  }

  const read_sequence& sequence_;
  const site_tree& sites_;
  std::map<function_call, function> functions_;
  std::multimap<site_id, use> uses_;  // by the site of the read
};

}  // namespace

bool is_subtracted_from(site_id frame, std::span<const std::string> variables,
                        const site_tree& sites) {
  const u32 at = sites.line(frame);
  for (const auto& [number, code] : sites.code_near(frame, at + 1, at + lines_to_a_difference)) {
    for (const std::string& name : variables) {
      if (subtracts_from(code, name)) return true;
    }
  }
  return false;
}

std::vector<subtraction> find_subtractions(const read_sequence& sequence, const site_tree& sites) {
  return variable_follower(sequence, sites).follow();
}

}  // namespace kerntime
