// Parsed here and not by getopt or CLI11: this runs inside the user's program, which may use
// either.

#include "api/options.hpp"

#include <fnmatch.h>

#include <numeric>
#include <sstream>

#include "base/format.hpp"
#include "base/strings.hpp"
#include "base/units.hpp"

namespace kerntime {

const char* const suite_help = R"(Options:
  --list                 List the cases, and run nothing
  --filter PATTERN       Only cases whose name contains this; * and ? match
  --axis NAME=A,B        Replace an axis's values; 2^20 is a number too
  --devices 0,1|all      The GPUs to run on (default: the current one)
  --cache cold|warm      The state of L2 before each sample (default cold)
  --precision 1%         Sample until the 95% interval is this narrow,
  --time-limit 500ms     or this long has passed for each variant
  --strict               Check every timed call, and refuse any weak check
  --keep-losers          Measure every variant of a sweep fully
  --counters             Say what limits each kernel, from hardware counters
  --sustained 2s         Also time each variant once it has run this long
  --processes N          Repeat in N fresh processes, and combine them
  --once                 Run and check each variant once, untimed, for profilers
  --json FILE            Save everything, for 'kerntime report'; - is stdout
  --csv FILE
  --markdown FILE
  --html FILE
  --quiet                Print no report

Examples:
  PROGRAM --filter square --axis n=1000,2^20 --cache warm
  PROGRAM --processes 5 --json results.json
)";

namespace {

constexpr const char* see_help = "See --help";

// At commas, except those inside a type's template arguments.
std::vector<std::string> split(std::string_view list) {
  std::vector<std::string> items(1);
  int depth = 0;
  for (const char c : list) {
    depth += int{c == '<'} - int{c == '>'};
    c == ',' && depth <= 0 ? void(items.emplace_back()) : items.back().push_back(c);
  }
  return items;
}

void set_option(suite_options& options, const std::string& flag, const std::string& value) {
  const auto refuse = [&](const char* wanted) {
    throw error(text("{} needs {}, and '{}' is not that", flag, wanted, value), see_help);
  };
  if (flag == "--filter") {
    options.filters.push_back(value);
  } else if (flag == "--axis") {
    if (!contains(value, "=")) refuse("NAME=VALUE,VALUE");
    options.axes.push_back(value);
  } else if (flag == "--devices") {
    options.devices = value;
  } else if (flag == "--cache") {
    if (!is_one_of(value, {"cold", "warm"})) refuse("cold or warm");
    options.how.cache_mode = value == "cold" ? cache::cold : cache::warm;
  } else if (flag == "--precision") {
    options.how.precision = parse_percent(flag, value);
  } else if (flag == "--time-limit") {
    options.how.time_limit = parse_duration(flag, value);
    if (options.how.time_limit == duration{}) refuse("a time above zero");
  } else if (flag == "--sustained") {
    options.how.sustained = parse_duration(flag, value);
  } else if (flag == "--processes") {
    options.processes = number_in<unsigned>(value).value_or(0);
    if (options.processes < 1 || options.processes > 1000) refuse("a number from 1 to 1000");
  } else {
    options.files[flag.substr(2)] = value;
  }
}

std::string checked_value(const detail::axis_values& axis, const std::string& typed) {
  if (const auto power =
          typed.starts_with("2^") ? number_in<unsigned>(typed.substr(2)) : std::nullopt;
      power && *power < 63 && axis.kind != 't') {
    return checked_value(axis, std::to_string(std::uint64_t{1} << *power));
  }
  const bool valid = axis.kind == 't' || (axis.kind == 'i' && number_in<long long>(typed)) ||
                     (axis.kind == 'u' && number_in<unsigned long long>(typed)) ||
                     (axis.kind == 'r' && number_in<double>(typed)) ||
                     std::ranges::count(axis.values, typed) > 0;
  if (valid && (axis.kind == 't' || axis.kind == 'c' || axis.kind == 'r' ||
                std::abs(std::stod(typed)) <= axis.largest))
    return typed;
  throw error(text("the axis '{}' cannot take the value '{}'", axis.name, typed),
              text("Its values are {}", joined(axis.values, ", ")));
}

}  // namespace

suite_options parse_options(const std::vector<std::string>& words) {
  suite_options options;
  const std::map<std::string, bool*> switches{{"--list", &options.list},
                                              {"--help", &options.help},
                                              {"-h", &options.help},
                                              {"--once", &options.how.once},
                                              {"--strict", &options.how.strict},
                                              {"--keep-losers", &options.how.keep_losers},
                                              {"--counters", &options.how.counters},
                                              {"--quiet", &options.quiet}};
  for (auto word = words.begin(); word != words.end(); ++word) {
    const std::string flag = word->substr(0, word->find('='));
    if (switches.contains(*word)) {
      *switches.at(*word) = true;
    } else if (!is_one_of(flag, {"--filter", "--axis", "--devices", "--cache", "--precision",
                                 "--time-limit", "--sustained", "--processes", "--json", "--csv",
                                 "--markdown", "--html"})) {
      throw error(text("'{}' is not an option", *word), see_help);
    } else if (flag != *word) {
      set_option(options, flag, word->substr(flag.size() + 1));
    } else if (++word != words.end()) {
      set_option(options, flag, *word);
    } else {
      throw error(text("{} needs a value", flag), see_help);
    }
  }
  return options;
}

result planned_case::described() const {
  result one;
  one.benchmark = benchmark->name;
  for (std::size_t i = 0; i < values.size(); ++i)
    one.parameters.push_back({benchmark->axes[i].name, values[i]});
  return one;
}

std::vector<planned_case> plan_cases(const std::vector<detail::benchmark>& benchmarks,
                                     const suite_options& options) {
  std::map<std::string, std::string> overrides, unused;
  for (const std::string& typed : options.axes)
    overrides[typed.substr(0, typed.find('='))] = typed.substr(typed.find('=') + 1);
  unused = overrides;

  std::vector<planned_case> cases;
  for (const detail::benchmark& benchmark : benchmarks) {
    std::vector<planned_case> product{{&benchmark, {}}};
    for (const detail::axis_values& axis : benchmark.axes) {
      unused.erase(axis.name);
      const bool overridden = overrides.contains(axis.name);
      std::vector<planned_case> longer;
      for (const planned_case& so_far : product) {
        for (const std::string& value : overridden ? split(overrides[axis.name]) : axis.values) {
          longer.emplace_back(so_far).values.push_back(overridden ? checked_value(axis, value)
                                                                  : value);
        }
      }
      product = std::move(longer);
    }
    std::ranges::copy_if(product, std::back_inserter(cases), [&](const planned_case& one) {
      const std::string title = title_of(one.described());
      return options.filters.empty() || std::ranges::any_of(options.filters, [&](auto& f) {
               return contains(title, f) || fnmatch(f.c_str(), title.c_str(), 0) == 0;
             });
    });
  }
  if (!unused.empty())
    throw error(text("no benchmark has an axis named '{}'", unused.begin()->first), "See --list");
  if (cases.empty())
    throw error(options.filters.empty() ? "the suite has no cases" : "no case matches --filter",
                "See --list");
  return cases;
}

std::vector<int> choose_devices(const std::string& wanted, int available) {
  std::vector<int> chosen(wanted == "all" ? static_cast<std::size_t>(available) : 0);
  std::iota(chosen.begin(), chosen.end(), 0);
  if (wanted == "all") return chosen;
  for (const std::string& item : split(wanted)) {
    chosen.push_back(number_in<int>(item).value_or(-1));
    if (chosen.back() < 0 || chosen.back() >= available) {
      throw error(text("there is no GPU '{}': this machine has {}", item, available),
                  "Give numbers from 0, or 'all'");
    }
  }
  return chosen;
}

}  // namespace kerntime
