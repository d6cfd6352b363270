#include "session/child.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>

#include "base/format.hpp"
#include "base/process.hpp"
#include "base/strings.hpp"

namespace kerntime {
namespace {

constexpr long pidfd_open_call = 434;  // on every processor, though older headers lack it

std::pair<descriptor, descriptor> channel() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw error(text("cannot open a channel: {}", system_reason()),
                "Close some files and try again");
  }
  return {descriptor(ends[0]), descriptor(ends[1])};
}

pid_t fork_or_throw() {
  const pid_t pid = fork();
  if (pid < 0)
    throw error(text("cannot start a process: {}", system_reason()),
                "End some processes and try again");
  return pid;
}

// A signal sent to the whole process group, as Ctrl-C is, has already reached the program, and must
// not be passed on. Nothing in a signal says so, but an idle process in the group gets it too.
class group_witness {
 public:
  group_witness() {
    auto [near, far] = channel();
    pid_ = fork_or_throw();
    if (pid_ == 0) {
      close(near.number());
      serve(far.number());
    }
    channel_ = std::move(near);
  }
  group_witness(const group_witness&) = delete;
  group_witness& operator=(const group_witness&) = delete;
  ~group_witness() {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

  bool also_got(int signal) const {
    bool answer = false;
    return send(channel_.number(), &signal, sizeof signal, MSG_NOSIGNAL) > 0 &&
           read(channel_.number(), &answer, sizeof answer) > 0 && answer;
  }

 private:
  [[noreturn]] static void serve(int channel) {
    prctl(PR_SET_NAME, "signal-witness");  // so that `pkill kerntime` does not look like the group
    for (int stream = 0; stream < 3; ++stream) {
      if (stream != channel) close(stream);
    }
    for (int signal = 0; read(channel, &signal, sizeof signal) > 0;) {
      sigset_t one;
      sigemptyset(&one);
      sigaddset(&one, signal);
      const timespec patience{0, nanos(20ms).count()};
      const bool got = sigtimedwait(&one, nullptr, &patience) == signal;
      if (write(channel, &got, sizeof got) < 0) break;
    }
    _exit(0);
  }

  pid_t pid_;
  descriptor channel_;
};

[[noreturn]] void cannot_start(const std::string& program, int reason) {
  const bool exists = access(program.c_str(), F_OK) == 0;
  const bool searched = !contains(program, "/");
  std::string remedy = "Check that it is a program for this machine, and that you may run it";
  if (reason == ENOENT && !exists) remedy = "Check the name; 'kerntime --help' lists the commands";
  if (reason == ENOENT && exists) {
    remedy = searched ? text("Write it as ./{}", program)
                      : "Check that the interpreter that it names exists";
  }
  if (exists && program.ends_with(".py"))
    remedy = text("Name its interpreter: kerntime python {}", program);
  errno = reason;
  throw start_error(text("cannot run '{}': {}", program, system_reason()), remedy,
                    reason == ENOENT);
}

pid_t start_program(const std::vector<std::string>& command,
                    const std::vector<std::string>& environment, bool silent, spool_folder& spool,
                    const held_signals& signals) {
  const std::vector<char*> arguments = as_pointers(command);
  const std::vector<char*> variables = as_pointers(environment);
  auto [near, far] = channel();
  spool.start_clock();
  const pid_t pid = fork_or_throw();
  if (pid == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);  // the one signal that cannot be passed on
    spool.control().first_pid = static_cast<u32>(getpid());
    signals.restore();
    const int nowhere = silent ? open("/dev/null", O_RDWR | O_CLOEXEC) : -1;
    for (int stream = 0; stream < 3 && nowhere >= 0; ++stream) dup2(nowhere, stream);
    execvpe(arguments[0], arguments.data(), variables.data());
    const int reason = errno;
    _exit(write(far.number(), &reason, sizeof reason) > 0 ? 0 : 1);
  }
  far = {};
  int reason = 0;
  if (read(near.number(), &reason, sizeof reason) > 0) {
    waitpid(pid, nullptr, 0);
    cannot_start(command[0], reason);
  }
  return pid;
}

// Leaves the process there to be looked at.
bool has_ended(pid_t pid) {
  siginfo_t found{};
  return waitid(P_PID, static_cast<id_t>(pid), &found, WEXITED | WNOHANG | WNOWAIT) != 0 ||
         found.si_pid != 0;
}

// Most of a CUDA process's exit happens in the kernel, where only another process can see it end.
class end_watch {
 public:
  explicit end_watch(const spool_folder& spool) : spool_(spool) {}

  // Returns when `other` can be read, or something has been noted.
  void wait_beside(const descriptor& other) {
    std::vector<pollfd> waits{{other.number(), POLLIN, 0},
                              {spool_.started_pids().number(), POLLIN, 0}};
    for (const auto& [pid, handle] : running_) waits.push_back({handle.number(), POLLIN, 0});
    poll(waits.data(), waits.size(), 100);
    std::size_t at = 2;
    std::erase_if(running_, [&](const auto& process) {
      const bool ended = waits[at++].revents != 0;
      if (ended) ends[process.first] = spool_.now();
      return ended;
    });
    for (pid_t pid = 0; read(spool_.started_pids().number(), &pid, sizeof pid) > 0;) {
      descriptor handle(static_cast<int>(syscall(pidfd_open_call, pid, 0)));
      if (handle) running_[static_cast<u32>(pid)] = std::move(handle);
    }
  }

  std::map<u32, nanos> ends;

 private:
  const spool_folder& spool_;
  std::map<u32, descriptor> running_;
};

}  // namespace

held_signals::held_signals() {
  sigfillset(&held_);
  // kerntime must stop and go on with its job.
  for (const int signal : {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT}) sigdelset(&held_, signal);
  sigprocmask(SIG_BLOCK, &held_, &mask_before_);
  struct sigaction by_default {};  // if SIGCHLD were ignored, the exit status would be lost
  sigaction(SIGCHLD, &by_default, &child_action_before_);
}

held_signals::~held_signals() {
  forget_pending();
  restore();
}

void held_signals::forget_pending() const {
  const timespec at_once{};
  while (sigtimedwait(&held_, nullptr, &at_once) > 0) {
  }
}

bool held_signals::is_interrupted() const {
  sigset_t pending;
  struct sigaction action {};
  return sigpending(&pending) == 0 && sigismember(&pending, SIGINT) == 1 &&
         sigaction(SIGINT, nullptr, &action) == 0 && action.sa_handler != SIG_IGN;
}

void held_signals::release_interrupt() const {
  sigset_t interrupt;
  sigemptyset(&interrupt);
  sigaddset(&interrupt, SIGINT);
  sigprocmask(SIG_UNBLOCK, &interrupt, nullptr);
}

void held_signals::restore() const {
  sigaction(SIGCHLD, &child_action_before_, nullptr);
  sigprocmask(SIG_SETMASK, &mask_before_, nullptr);
}

run_state run_child(const std::vector<std::string>& command,
                    const std::vector<std::string>& environment, bool silent, spool_folder& spool,
                    const held_signals& signals, const std::function<void()>& started) {
  const group_witness witness;
  const descriptor arrivals(signalfd(-1, &signals.set(), SFD_CLOEXEC | SFD_NONBLOCK));
  end_watch watch(spool);
  const pid_t pid = start_program(command, environment, silent, spool, signals);
  started();
  while (!has_ended(pid)) {
    watch.wait_beside(arrivals);
    spool.update_room();
    for (signalfd_siginfo arrival{}; read(arrivals.number(), &arrival, sizeof arrival) > 0;) {
      const auto signal = static_cast<int>(arrival.ssi_signo);
      // kerntime's own writes may raise SIGXFSZ.
      if (signal == SIGCHLD || arrival.ssi_pid == static_cast<u32>(getpid())) continue;
      const bool reached_program = witness.also_got(signal) && getpgid(pid) == getpgrp();
      if (!reached_program && arrival.ssi_pid != static_cast<u32>(pid)) kill(pid, signal);
    }
  }
  const nanos wall = spool.now();
  std::string task_name;
  std::getline(std::ifstream(text("/proc/{}/comm", pid)), task_name);
  int status = 0;
  waitpid(pid, &status, 0);
  const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  return {static_cast<u32>(pid),
          wall,
          exit_code_of(status),
          static_cast<u32>(signal),
          std::move(watch.ends),
          false,
          task_name};
}

}  // namespace kerntime
