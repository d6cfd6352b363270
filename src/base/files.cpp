#include "base/files.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

#include "base/error.hpp"
#include "base/format.hpp"

namespace kerntime {
namespace {

constexpr std::size_t buffered_bytes = 1 << 16;

mode_t default_mode() {
  const mode_t mask = umask(0);
  umask(mask);
  return 0666 & ~mask;
}

}  // namespace

std::string system_reason() { return std::generic_category().message(errno); }

descriptor::~descriptor() {
  if (number_ >= 0) close(number_);
}

std::size_t read_fully(const descriptor& file, void* into, std::size_t size,
                       const std::string& name) {
  std::size_t done = 0;
  while (done < size) {
    const ssize_t got = read(file.number(), static_cast<char*>(into) + done, size - done);
    if (got == 0) break;
    if (got > 0) {
      done += static_cast<std::size_t>(got);
    } else if (errno != EINTR) {
      throw error(text("cannot read '{}': {}", name, system_reason()),
                  "Check that it is a file and that you may read it");
    }
  }
  return done;
}

output::output(const std::string& path) : name_(text("'{}'", path)) {
  struct stat existing {};
  const bool exists = stat(path.c_str(), &existing) == 0;
  if (exists && !S_ISREG(existing.st_mode)) {  // a pipe or device cannot be replaced
    file_ = descriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (!file_) fail();
    return;
  }
  if (exists && access(path.c_str(), W_OK) != 0) fail();
  std::error_code unresolved;
  const auto followed = std::filesystem::weakly_canonical(path, unresolved);
  const std::filesystem::path target = unresolved ? std::filesystem::path(path) : followed;
  std::string temporary = target.parent_path() / ".kerntime-XXXXXX";
  file_ = descriptor(mkostemp(temporary.data(), O_CLOEXEC));
  if (!file_) fail();
  target_ = target;
  temporary_ = temporary;
  fchmod(file_.number(), exists ? existing.st_mode & 0777 : default_mode());
}

output::output(int open_descriptor, std::string name)
    : name_(std::move(name)), file_(fcntl(open_descriptor, F_DUPFD_CLOEXEC, 3)) {}

output output::file_or_standard(const std::string& path) {
  return path.empty() || path == "-" ? output(STDOUT_FILENO, "standard output") : output(path);
}

void output::check(const std::string& path) {
  std::error_code no_such_file;  // opening a pipe twice would end it for its reader
  if (!std::filesystem::is_other(path, no_such_file)) const output trial(path);
}

output::~output() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void output::write(std::string_view bytes) {
  pending_ += bytes;
  if (pending_.size() >= buffered_bytes) flush();
}

void output::commit() {
  flush();
  if (temporary_.empty()) return;
  if (fdatasync(file_.number()) != 0 && errno != EINVAL) fail();
  if (rename(temporary_.c_str(), target_.c_str()) != 0) fail();
  temporary_.clear();
}

bool output::is_terminal() const { return isatty(file_.number()) != 0; }

void output::flush() {
  std::string_view rest = pending_;
  while (!rest.empty()) {
    const ssize_t written = ::write(file_.number(), rest.data(), rest.size());
    if (written >= 0) {
      rest.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EAGAIN) {  // the program may have left a shared stream non-blocking
      pollfd writable{file_.number(), POLLOUT, 0};
      poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      fail();
    }
  }
  pending_.clear();
}

void output::fail() const {
  const bool full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
  throw error(text("cannot write {}: {}", name_, system_reason()),
              full ? "Free some space, or choose another place"
                   : "Choose a file in a folder that exists and that you may write to");
}

}  // namespace kerntime
