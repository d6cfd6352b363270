#pragma once

#include "clocks/survey.hpp"
#include "report/document.hpp"

namespace kerntime {

doc::document describe_clocks(const clock_survey& survey);
std::string clocks_json(const clock_survey& survey);

}  // namespace kerntime
