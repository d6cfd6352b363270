#include "support/whole_run.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include "base/format.hpp"
#include "recording/slice_loader.hpp"
#include "recording/writer.hpp"

namespace kerntime::testing {

whole_run read_whole(const stored_run& stored) {
  return {stored.recorded(), load_slice(stored, all_time)};
}

std::string file_of(const whole_run& run) {
  std::string bytes;
  recording_writer writer(run.recorded, [&](std::string_view more) { bytes += more; });
  writer.add(run.rows);
  writer.end();
  return bytes;
}

stored_run open_bytes(std::string_view bytes) {
  const descriptor file(memfd_create("recording", 0));
  if (write(file.number(), bytes.data(), bytes.size()) != std::ssize(bytes))
    throw std::logic_error("no room for the file");
  return open_recording(text("/proc/self/fd/{}", file.number()));
}

stored_run open_recording(const std::string& path) {
  input file(path);
  return stored_run(file);
}

}  // namespace kerntime::testing
