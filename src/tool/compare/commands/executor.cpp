#include "compare/commands/executor.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <sstream>
#include <thread>

#include "base/format.hpp"
#include "base/interrupt.hpp"
#include "base/process.hpp"
#include "base/strings.hpp"
#include "session/record.hpp"

namespace kerntime {
namespace {

constexpr std::size_t tail_bytes = 8192;
constexpr std::size_t most_output = 500'000'000;
constexpr int pipe_bytes = 1 << 20;

std::vector<std::string> words_of(const std::string& command) {
  std::istringstream line(command);
  std::vector<std::string> words;
  for (std::string word; line >> word;) words.push_back(word);
  return words;
}

bool is_program(const std::string& name) {
  const auto runs = [](const std::string& path) {
    std::error_code absent;
    return std::filesystem::is_regular_file(path, absent) && access(path.c_str(), X_OK) == 0;
  };
  if (contains(name, "/")) return runs(name);
  const char* path = std::getenv("PATH");
  std::istringstream folders(path != nullptr ? path : "");
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (runs(folder + "/" + name)) return true;
  }
  return false;
}

std::vector<std::string> through_shell(const std::string& command) {
  return {"/bin/sh", "-c", command};
}

std::vector<std::string> arguments_for(const std::string& command) {
  return needs_shell(command) ? through_shell(command) : words_of(command);
}

struct pipe_ends {
  pipe_ends() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0)
      throw error(text("cannot open a pipe: {}", system_reason()),
                  "Close some files and try again");
    from = descriptor(ends[0]);
    to = descriptor(ends[1]);
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    fcntl(ends[0], F_SETPIPE_SZ, pipe_bytes);  // so that the command seldom waits for its reader
  }

  descriptor from, to;
};

// Reads a command's streams on another thread, so that this one sees the command end at once.
class output_reader {
 public:
  output_reader(execution& into, bool keep_output)
      : into_(into), keep_output_(keep_output), thread_([this] { read_until_stopped(); }) {}
  output_reader(const output_reader&) = delete;
  output_reader& operator=(const output_reader&) = delete;
  ~output_reader() {
    stop_.to = {};
    thread_.join();
  }

  pipe_ends out, errors;

 private:
  // Something that the command left running may hold the pipes open, so their end is not awaited.
  void read_until_stopped() {
    std::string bytes(pipe_bytes, '\0');
    for (bool last = false; !last;) {
      std::array<pollfd, 3> waits{{{out.from.number(), POLLIN, 0},
                                   {errors.from.number(), POLLIN, 0},
                                   {stop_.from.number(), POLLIN, 0}}};
      poll(waits.data(), waits.size(), -1);
      last = waits[2].revents != 0;
      for (const pipe_ends* stream : {&out, &errors}) {
        const auto size = static_cast<std::size_t>(
            std::max<ssize_t>(read(stream->from.number(), bytes.data(), bytes.size()), 0));
        const std::string_view got(bytes.data(), size);
        if (stream == &out && keep_output_ && into_.output.size() <= most_output)
          into_.output += got;
        into_.tail += got.substr(size - std::min(size, tail_bytes));
        into_.tail.erase(0, into_.tail.size() - std::min(into_.tail.size(), tail_bytes));
      }
    }
  }

  execution& into_;
  bool keep_output_;
  pipe_ends stop_;
  std::thread thread_;
};

// Gives errno's value if it cannot start.
int run_to_end(const std::vector<std::string>& arguments, const output_reader& reader,
               execution& into) {
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&streams, reader.out.to.number(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&streams, reader.errors.to.number(), STDERR_FILENO);
  const std::vector<char*> pointers = as_pointers(arguments);
  pid_t pid = 0;
  int status = 0;
  rusage usage{};

  const nanos began = read_clock(CLOCK_MONOTONIC);
  const int failure = posix_spawnp(&pid, pointers[0], &streams, nullptr, pointers.data(), environ);
  interrupt_handler::child = pid;
  while (failure == 0 && wait4(pid, &status, 0, &usage) < 0 && errno == EINTR) {
  }
  into.wall = read_clock(CLOCK_MONOTONIC) - began;
  interrupt_handler::child = 0;

  posix_spawn_file_actions_destroy(&streams);
  for (const timeval part : {usage.ru_utime, usage.ru_stime})
    into.cpu_time += std::chrono::seconds(part.tv_sec) + std::chrono::microseconds(part.tv_usec);
  into.exit_code = exit_code_of(status);
  return failure;
}

class process_executor : public executor {
 public:
  process_executor() {
    std::signal(SIGCHLD, SIG_DFL);
  }  // if it were ignored, statuses would be lost

  execution run(const std::string& command, bool keep_output) override {
    execution done;
    {
      const output_reader reader(done, keep_output);
      errno = run_to_end(arguments_for(command), reader, done);
      if (errno == ENOEXEC)
        errno = run_to_end(through_shell(command), reader, done);  // a bare script
      if (errno != 0)
        throw error(text("cannot run '{}': {}", command, system_reason()),
                    "Check that it is a program for this machine");
    }
    if (done.output.size() > most_output)
      throw error(text("'{}' wrote more than 500 MB, too much to check", command),
                  "Pipe it through a checksum, or leave out --check-output");
    return done;
  }

  summary run_recorded(const std::string& command) override {
    std::optional<held_signals> signals(std::in_place);
    const auto stored = record({arguments_for(command), {}, false, true, {}}, *signals).stored;
    signals.reset();
    if (const u32 signal = stored->recorded().run.signal; signal == SIGINT || signal == SIGTERM)
      interrupt_handler::stop_requested = 1;
    return summarise(*stored);
  }

  duration now() override { return read_clock(CLOCK_MONOTONIC); }
  bool stop_requested() override { return interrupt_handler::stop_requested != 0; }
};

}  // namespace

bool needs_shell(const std::string& command) {
  const std::vector<std::string> words = words_of(command);
  return words.empty() || command.find_first_of("|&;<>()$`\\\"'*?[]#~{}!\n") != std::string::npos ||
         contains(words[0], "=") || !is_program(words[0]);
}

std::unique_ptr<executor> make_executor() { return std::make_unique<process_executor>(); }

}  // namespace kerntime
