#include "audit/find/subtractions.hpp"

#include "audit/find/script_lines.hpp"
#include "base/strings.hpp"

namespace kerntime {
namespace {

constexpr int most_wrappers = 2;

// By each of the user's frames near a read: the one place at which it reads the clock.
std::map<site_id, site_id> reads_by_frame(const read_sequence& sequence, const site_tree& sites) {
  std::set<site_id> seen;
  std::map<site_id, site_id> reads;
  for (const read_row* row : sequence.reads) {
    const site_id read = sites.site_of(row->stack);
    if (!seen.insert(read).second || !sites.could_be_timer(read)) continue;
    site_id frame = sites.nearest_users(read);
    for (int i = 0; i <= most_wrappers && frame != 0; ++i, frame = sites.user_caller(frame)) {
      if (!reads.try_emplace(frame, read).second) reads[frame] = 0;
    }
  }
  std::erase_if(reads, [](const auto& entry) { return entry.second == 0; });
  return reads;
}

// Follows the variables through one thread's reads, which it numbers from 1.
class variable_follower {
 public:
  variable_follower(const read_sequence& sequence, const site_tree& sites)
      : sequence_(sequence), sites_(sites) {
    const std::map<site_id, site_id> reads = reads_by_frame(sequence, sites);
    for (const auto& [frame, read] : reads) {
      const std::string_view name = variable_subtracted_by(sites.code(frame));
      if (!name.empty()) functions_[key_of(frame)].variables.try_emplace(name);
    }
    for (const auto& [frame, read] : reads) {
      if (functions_.contains(key_of(frame))) add_use(frame, read);
    }
  }

  std::vector<subtraction> follow() && {
    for (std::size_t number = 1; !uses_.empty() && number <= sequence_.reads.size(); ++number) {
      for (auto [at, end] = uses_.equal_range(sites_.site_of(row(number).stack)); at != end; ++at)
        take(at->second, number);
    }
    std::vector<subtraction> found;
    for (auto& [read, one] : uses_) {
      if (!one.is_spoilt && !one.found.starts.empty()) found.push_back(std::move(one.found));
    }
    return found;
  }

 private:
  struct variable {
    std::size_t set_at = 0;
    std::size_t scope_indent = 0;
  };
  struct function {
    std::map<std::string_view, variable> variables;
    std::size_t unknown_use_at = 0;
  };
  struct use {
    function* in;
    variable *sets, *subtracts;
    std::size_t indent, scope_indent;
    subtraction found;
    std::size_t stopped_at = 0;
    bool is_spoilt = false;
  };

  std::pair<site_id, string_id> key_of(site_id frame) const {
    return {sites_.caller(frame), sites_.function(frame)};
  }
  const read_row& row(std::size_t number) const { return *sequence_.reads[number - 1]; }

  void add_use(site_id frame, site_id read) {
    function& in = functions_.at(key_of(frame));
    const std::string& code = sites_.code(frame);
    const auto named = [&](std::string_view name) {
      const auto known = in.variables.find(name);
      return known != in.variables.end() ? &known->second : nullptr;
    };
    variable* subtracts = named(variable_subtracted_by(code));
    if (subtracts != nullptr && is_a_condition(code)) return;
    uses_.emplace(read,
                  use{&in,
                      named(variable_set_by(code)),
                      subtracts,
                      indent_of(code),
                      declares_its_variable(code) ? indent_of(code) : 0,
                      {{}, {sequence_.clock, 0, read, 1, sequence_.cut_sites.contains(read), {}}}});
  }

  void take(use& one, std::size_t number) {
    if (one.sets != nullptr) {
      *one.sets = {number, one.scope_indent};
    } else if (one.subtracts == nullptr) {
      one.in->unknown_use_at = number;
    } else {
      stop(one, number);
    }
  }

  void stop(use& one, std::size_t number) {
    const auto [set_at, scope_indent] = *one.subtracts;
    const bool is_fresh =
        set_at > std::max(std::exchange(one.stopped_at, number), one.in->unknown_use_at);
    // An inner block may have a variable of the same name.
    one.is_spoilt |=
        !is_fresh || scope_indent > one.indent || row(number).value < row(set_at).value;
    if (one.is_spoilt) return;
    const site_id start = sites_.site_of(row(set_at).stack);
    if (one.found.starts.empty()) one.found.paired.start = start;
    one.found.starts.insert(start);
    one.found.paired.laps.push_back(lap_between(sequence_.thread, row(set_at), row(number)));
  }

  const read_sequence& sequence_;
  const site_tree& sites_;
  std::map<std::pair<site_id, string_id>, function> functions_;  // by their call and name
  std::multimap<site_id, use> uses_;                             // by the site of the read
};

}  // namespace

std::vector<subtraction> find_subtractions(const read_sequence& sequence, const site_tree& sites) {
  return variable_follower(sequence, sites).follow();
}

}  // namespace kerntime
