#pragma once

#include <string>
#include <string_view>
#include <vector>

// What a line of source does with the clock, which its call stack does not show.
namespace kerntime {

// It calls a clock by one of the usual names, or uses what timeit returns.
bool takes_a_reading(std::string_view code);

bool takes_a_date(std::string_view code);

// Most dates are read only to be shown.
bool are_dates_of_a_timer(std::string_view start, std::string_view stop);

// "a" and "b" for "a = b = time.time()". None if the line does more than set them afresh.
std::vector<std::string_view> variables_set_by(std::string_view code);

// It assigns to the variable, alone or among others, or adds to it.
bool changes_variable(std::string_view code, std::string_view name);

// A generator or coroutine may pause there, while another call of the same function runs.
bool may_suspend(std::string_view code);

// As "auto start = now();" does.
bool declares_its_variable(std::string_view code);

// "start" for "took = time.time() - start": the first name after a call and a minus. Empty if
// there is none, or if its index is more than a name.
std::string_view variable_subtracted_by(std::string_view code);

// As "end - start" does from "end".
bool subtracts_from(std::string_view code, std::string_view name);

// Whether the one line sets a variable, and the other subtracts something but never names that.
bool subtracts_another_variable(std::string_view start, std::string_view stop);

// Whether the second line sets the variable that the first subtracts.
bool stops_and_starts_again(std::string_view first, std::string_view second);

// The object and the arguments of a call of that function: the same for "load.start()" as for
// "load.stop()", and for "tic(2)" as for "toc(2)". Empty if the line shows no such call.
std::string stopwatch_used_by(std::string_view code, std::string_view function);

// From Python 3.10, sleeps and timeouts read the clock through the same function as timers do.
bool only_waits(std::string_view code);

// It tests a time, as against a limit, and keeps none.
bool is_a_condition(std::string_view code);

// A loop's condition, which reads the clock only to learn when to stop.
bool checks_a_deadline(std::string_view code);

}  // namespace kerntime
