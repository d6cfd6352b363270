#include "collect/spool_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <map>

#include "base/byte_store.hpp"
#include "base/error.hpp"
#include "base/format.hpp"
#include "base/machine.hpp"
#include "base/strings.hpp"

namespace kerntime {
namespace {

namespace fs = std::filesystem;

constexpr const char* loader_separators = " :";  // LD_PRELOAD has no way to escape these
constexpr std::uintmax_t least_free_bytes = 4'000'000;
constexpr u64 default_limit = 2'000'000'000;
// Fewer calls than a thread can number fit into this.
constexpr u64 most_ever_spooled = 50'000'000'000;
// Of the space that would be free without the spool. Nothing says how much the program will need.
constexpr double default_share = 0.1, share_when_asked = 0.5;

// On a shared file system, another machine's lock may not be seen, so its folders are left alone.
std::string folder_prefix() {
  return text("kerntime-spool-{:x}-", std::hash<std::string>{}(host_name()));
}

// A launcher holds a lock on its records, so an unlocked one was left by a launcher that was
// killed. A folder that is being set up has no lock either, but no size yet.
void remove_abandoned(const fs::path& parent) {
  const std::string prefix = folder_prefix();
  std::error_code ignored;
  for (fs::directory_iterator at(parent, ignored), end; at != end; at.increment(ignored)) {
    if (!at->path().filename().string().starts_with(prefix)) continue;
    struct stat folder {};
    if (lstat(at->path().c_str(), &folder) != 0 || !S_ISDIR(folder.st_mode) ||
        folder.st_uid != geteuid()) {
      continue;
    }
    const descriptor records(
        open((at->path().string() + spool::records_file).c_str(), O_RDWR | O_CLOEXEC));
    const bool is_set_up = records && lseek(records.number(), 0, SEEK_END) > 0;
    if (!is_set_up && read_clock(CLOCK_REALTIME) - as_nanos(folder.st_mtim) < 10min) continue;
    if (!records || flock(records.number(), LOCK_EX | LOCK_NB) == 0)
      fs::remove_all(at->path(), ignored);
  }
}

}  // namespace

spool_folder::spool_folder(const recorder_settings& settings)
    : share_of_disk_(settings.spool_limit ? share_when_asked : default_share),
      limit_(settings.spool_limit.value_or(default_limit)) {
  const std::string preferred = temporary_folder();
  if (!create_in(preferred) && !create_in("/tmp") && !create_in("/dev/shm")) {
    throw error(text("cannot make a temporary folder in '{}', /tmp or /dev/shm", preferred),
                "Set TMPDIR to a writable folder with free space");
  }
  control_->window = settings.window;
  control_->bytes_used = control_->page_bytes = static_cast<u64>(getpagesize());
  host_name().copy(control_->host.data(), control_->host.size() - 1);
  control_->range = settings.range;
  control_->watch_output = settings.watch_output;
  control_->counters = settings.counters;
  control_->light = settings.light;
  update_room();
}

bool spool_folder::create_in(const fs::path& parent) {
  remove_abandoned(parent);
  std::error_code failure;
  if (fs::space(parent, failure).available < least_free_bytes || failure) return false;
  std::string name = fs::absolute(parent / (folder_prefix() + "XXXXXX"), failure);
  if (failure || name.find_first_of(loader_separators) != std::string::npos ||
      mkdtemp(name.data()) == nullptr) {
    return false;
  }
  path_ = name;
  records_ =
      descriptor(open((name + spool::records_file).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  flock(records_.number(), LOCK_EX);
  if (records_ && posix_fallocate(records_.number(), 0, sizeof(spool::control)) == 0) {
    void* pages = mmap(nullptr, sizeof(spool::control), PROT_READ | PROT_WRITE, MAP_SHARED,
                       records_.number(), 0);
    if (pages != MAP_FAILED) control_ = static_cast<spool::control*>(pages);
  }
  if (control_ == nullptr) {
    discard();
    return false;
  }
  if (mkfifo((name + spool::started_file).c_str(), 0600) == 0) {
    started_ =
        descriptor(open((name + spool::started_file).c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC));
  }
  return true;
}

void spool_folder::update_room() {
  struct statvfs disk {};
  if (fstatvfs(records_.number(), &disk) != 0) return;
  const u64 freed = bytes_freed_;
  const u64 regained = freed - std::min(freed, bytes_collected_.load());
  const auto spare =
      static_cast<double>(disk.f_bavail * disk.f_frsize + control_->bytes_used - regained);
  rlimit largest_file{};
  getrlimit(RLIMIT_FSIZE, &largest_file);
  const u64 byte_limit = std::min(limit_, most_ever_spooled) + regained;
  const u64 room = std::min({static_cast<u64>(share_of_disk_ * spare) + regained, byte_limit,
                             most_ever_spooled, u64{largest_file.rlim_cur}});
  // The file takes no space until it is written to.
  if (room > std::max(file_bytes_, control_->page_bytes) &&
      ftruncate(records_.number(), static_cast<off_t>(room)) == 0)
    file_bytes_ = room;
  control_->room = std::min(room, file_bytes_);
  control_->byte_limit = byte_limit;
}

void spool_folder::free_bytes(u64 offset, u64 bytes) {
  if (fallocate(records_.number(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                static_cast<off_t>(offset), static_cast<off_t>(bytes)) == 0)
    bytes_freed_ += bytes;
}

void spool_folder::remove_folder() {
  std::error_code ignored;
  if (!path_.empty()) fs::remove_all(std::exchange(path_, {}), ignored);
}

void spool_folder::discard() {
  remove_folder();
  if (control_ == nullptr) return;
  control_->room = 0;  // a process that outlives the run stops recording
  munmap(std::exchange(control_, nullptr), sizeof(spool::control));
}

std::vector<std::string> spool_folder::environment(const fs::path& recorder) const {
  std::string library = recorder;
  if (library.find_first_of(loader_separators) != std::string::npos) {
    library = path_ / recorder.filename();
    fs::create_symlink(recorder, library);
  }
  const auto existing = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string(value != nullptr ? value : "");
  };
  const auto joined = [](const std::string& first, const std::string& second) {
    return first.empty() || second.empty() ? first + second : first + ":" + second;
  };
  std::map<std::string, std::string, std::less<>> changes{
      {spool::folder_variable, path_},
      {"LD_PRELOAD", joined(existing("LD_PRELOAD"), library)},
      // g++'s ASan otherwise exits because it is not the first library.
      {"ASAN_OPTIONS", joined("verify_asan_link_order=0", existing("ASAN_OPTIONS"))}};
  for (const char* name : {"CUDA_INJECTION64_PATH", "NVTX_INJECTION64_PATH"}) {
    const std::string tool = existing(name);  // another profiler keeps its place
    if (tool.empty() || file_name(tool) == recorder.filename()) changes[name] = library;
  }

  std::vector<std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    if (!changes.contains(variable.substr(0, variable.find('=')))) variables.emplace_back(variable);
  }
  for (const auto& [name, value] : changes) variables.push_back(text("{}={}", name, value));
  return variables;
}

void spool_folder::start_clock() {
  control_->realtime_origin = read_clock(CLOCK_REALTIME);
  control_->monotonic_origin = read_clock(CLOCK_MONOTONIC);
}

nanos spool_folder::now() const { return read_clock(CLOCK_MONOTONIC) - control_->monotonic_origin; }

}  // namespace kerntime
