#include "base/files.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <optional>
#include <random>
#include <system_error>

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"

namespace kerntime {
namespace {

constexpr std::size_t buffered_bytes = 1 << 16;

// Names such as /dev/stdout lead, by links, to an entry of /proc/PID/fd.
std::optional<std::filesystem::path> descriptor_entry(std::filesystem::path path) {
  namespace fs = std::filesystem;
  std::error_code failure;
  for (int links = 0; links < 40 && fs::is_symlink(path, failure); ++links) {
    const fs::path folder = fs::canonical(fs::absolute(path, failure).parent_path(), failure);
    if (folder.string().starts_with("/proc/") && folder.filename() == "fd")
      return folder / path.filename();
    path = folder / fs::read_symlink(path, failure);
  }
  return {};
}

}  // namespace

std::string system_reason() { return std::generic_category().message(errno); }

descriptor::~descriptor() {
  if (number_ >= 0) close(number_);
}

input::input(std::string path)
    : name_(std::move(path)), file_(open(name_.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (!file_) throw error(text("cannot open '{}': {}", name_, system_reason()), "Check the path");
}

std::uint64_t input::size() const {
  struct stat status {};
  return fstat(file_.number(), &status) == 0 ? static_cast<std::uint64_t>(status.st_size) : 0;
}

std::string_view input::peek(std::size_t bytes) {
  if (const std::size_t had = ahead_.size(); had < bytes) {
    ahead_.resize(bytes);
    ahead_.resize(had + read_onwards(&ahead_[had], bytes - had));
  }
  return std::string_view(ahead_).substr(0, bytes);
}

std::size_t input::read(void* into, std::size_t bytes) {
  const std::size_t had = ahead_.copy(static_cast<char*>(into), bytes);
  ahead_.erase(0, had);
  return had + read_onwards(static_cast<char*>(into) + had, bytes - had);
}

std::size_t input::read_onwards(char* into, std::size_t bytes) {
  std::size_t done = 0;
  while (done < bytes) {
    const ssize_t got = ::read(file_.number(), into + done, bytes - done);
    if (got == 0) break;
    if (got > 0) {
      done += static_cast<std::size_t>(got);
    } else if (errno != EINTR) {
      throw error(text("cannot read '{}': {}", name_, system_reason()),
                  "Check that it is a file and that you may read it");
    }
  }
  return done;
}

bool output::can_replace(const std::string& path) {
  std::error_code no_such_file;
  return !std::filesystem::is_other(path, no_such_file) && !descriptor_entry(path);
}

namespace {

std::filesystem::path followed(const std::string& path) {
  std::error_code unresolved;
  const auto target = std::filesystem::weakly_canonical(path, unresolved);
  return unresolved ? std::filesystem::path(path) : target;
}

std::string temporary_prefix(const std::filesystem::path& target) {
  return text(".kerntime-{:x}-", std::hash<std::string>{}(target.filename()));
}

}  // namespace

void output::remove_leftovers(const std::string& path) {
  const std::filesystem::path target = followed(path);
  const std::string prefix = temporary_prefix(target);
  std::error_code ignored;
  for (std::filesystem::directory_iterator
           at(target.has_parent_path() ? target.parent_path() : ".", ignored),
       end;
       at != end; at.increment(ignored)) {
    if (!at->path().filename().string().starts_with(prefix)) continue;
    const descriptor file(open(at->path().c_str(), O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    if (file && flock(file.number(), LOCK_EX | LOCK_NB) == 0) unlink(at->path().c_str());
  }
}

output::output(const std::string& path) : name_(text("'{}'", path)) {
  struct stat existing {};
  const bool exists = stat(path.c_str(), &existing) == 0;
  const auto entry = descriptor_entry(path);
  if (entry && entry->string().starts_with(text("/proc/{}/", getpid()))) {
    // Opening it again would start at the file's front.
    const int number = number_in<int>(entry->filename().string()).value_or(-1);
    file_ = descriptor(fcntl(number, F_DUPFD_CLOEXEC, 3));
    if (!file_) fail();
    return;
  }
  if (entry || (exists && !S_ISREG(existing.st_mode))) {
    file_ = descriptor(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
    if (!file_) fail();
    return;
  }
  if (exists && access(path.c_str(), W_OK) != 0) fail();
  const std::filesystem::path target = followed(path);
  // Not mkstemp, whose mode would need the umask, which can be read only by changing it.
  std::random_device random;
  const std::string temporary =
      target.parent_path() / text("{}{:x}{:x}", temporary_prefix(target), random(), random());
  const mode_t mode = exists ? existing.st_mode & 0777 : 0666;
  file_ = descriptor(open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (!file_) fail();
  flock(file_.number(), LOCK_EX | LOCK_NB);  // so that it is not taken for a leftover
  target_ = target;
  temporary_ = temporary;
  if (exists) fchmod(file_.number(), mode);
}

output::output(int open_descriptor, std::string name)
    : name_(std::move(name)), file_(fcntl(open_descriptor, F_DUPFD_CLOEXEC, 3)) {}

output output::file_or_standard(const std::string& path) {
  return path.empty() || path == "-" ? output(STDOUT_FILENO, "standard output") : output(path);
}

void output::check(const std::string& path) {
  if (!can_replace(path)) return;  // opening a pipe twice would end it for its reader
  remove_leftovers(path);
  const output trial(path);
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
