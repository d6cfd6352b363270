#pragma once

namespace kerntime::recorder {

void note_exit_start();

}  // namespace kerntime::recorder
