#include "base/byte_store.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "base/error.hpp"
#include "base/format.hpp"

namespace kerntime {

byte_store::byte_store(const input& file)
    : name_(file.name()),
      file_(fcntl(file.handle().number(), F_DUPFD_CLOEXEC, 3)),
      in_file_(file.size()) {}

void byte_store::append(std::string_view bytes) {
  constexpr std::size_t most_in_memory = 1 << 20;
  in_memory_ += bytes;
  if (in_memory_.size() > most_in_memory) move_to_file();
}

void byte_store::move_to_file() {
  if (!file_) {
    std::string path = name_ + "/.kerntime-XXXXXX";
    file_ = descriptor(mkostemp(path.data(), O_CLOEXEC));
    if (!file_) return;
    unlink(path.c_str());
  }
  const ssize_t written =
      pwrite(file_.number(), in_memory_.data(), in_memory_.size(), static_cast<off_t>(in_file_));
  if (written <= 0) return;
  in_memory_.erase(0, static_cast<std::size_t>(written));
  in_file_ += static_cast<u64>(written);
}

std::size_t byte_store::read(u64 offset, void* into, std::size_t bytes) const {
  auto* const front = static_cast<char*>(into);
  std::size_t done = 0;
  while (done < bytes && offset + done < in_file_) {
    const ssize_t got =
        pread(file_.number(), front + done, std::min<u64>(bytes - done, in_file_ - offset - done),
              static_cast<off_t>(offset + done));
    if (got == 0) return done;
    if (got > 0) {
      done += static_cast<std::size_t>(got);
    } else if (errno != EINTR) {
      throw error(text("cannot read '{}': {}", name_, system_reason()),
                  "Check that it is a file and that you may read it");
    }
  }
  if (done == bytes || offset + done >= size()) return done;
  return done + in_memory_.copy(front + done, bytes - done, offset + done - in_file_);
}

std::string temporary_folder() {
  const char* chosen = std::getenv("TMPDIR");
  return chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
}

}  // namespace kerntime
