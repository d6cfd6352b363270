#pragma once

#include "measure/survey.hpp"
#include "render/formats.hpp"

namespace kerntime {

reportable forms_of(const clock_survey& survey);

}  // namespace kerntime
