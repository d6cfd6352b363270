#pragma once

#include <nlohmann/json.hpp>

#include "compare/saved/figures.hpp"

// Other tools' results. Keys that are not needed are passed over, whatever they hold. A reader
// throws std::invalid_argument for a flaw in the file as a whole.
namespace kerntime::foreign {

using nlohmann::json;

figure_set from_nvbench(const json& all);
figure_set from_google_benchmark(const json& all);
figure_set from_hyperfine(const json& all);
figure_set from_pytest_benchmark(const json& all);

// Null if there is none.
const json& member(const json& object, const char* key);
const json& list_in(const json& object, const char* key);
std::string words_in(const json& object, const char* key);
// Nothing unless it is finite and not negative. It may be written as a string.
std::optional<double> amount_in(const json& object, const char* key);

// Calls read(row, its name) for each row that has one under `name_key`. A row without, or for which
// that throws, costs only itself.
void each_row(const json& rows, const char* name_key, figure_set& set,
              const std::function<void(const json&, const std::string&)>& read);

// Half of the 95% interval of a mean.
duration mean_error(duration deviation, double samples);

// Fills in the figure's mean and error, and its median unless it has one. There must be samples.
void take_samples(const std::vector<duration>& samples, figure& into);

}  // namespace kerntime::foreign
