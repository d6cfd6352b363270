#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace kerntime {

// The system's words for the last failed call.
std::string system_reason();

class descriptor {
 public:
  descriptor() = default;
  explicit descriptor(int number) : number_(number) {}
  descriptor(descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  descriptor& operator=(descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~descriptor();

  int number() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

// A file or a pipe that is read once, though its front may be looked at first.
class input {
 public:
  explicit input(std::string path);

  const std::string& name() const { return name_; }
  const descriptor& handle() const { return file_; }
  std::uint64_t size() const;  // zero for a pipe

  // Up to so many of the next bytes, which are still there to be read.
  std::string_view peek(std::size_t bytes);
  // Reads until `bytes` or the end, and returns how many came. Throws if reading fails.
  std::size_t read(void* into, std::size_t bytes);

 private:
  std::size_t read_onwards(char* into, std::size_t bytes);

  std::string name_;
  descriptor file_;
  std::string ahead_;
};

// Where a report or recording goes. A regular file takes the place of an existing one only in
// commit(), so the path never holds half a result.
class output {
 public:
  explicit output(const std::string& path);
  output(int open_descriptor, std::string name);
  output(const output&) = delete;
  output& operator=(const output&) = delete;
  ~output();

  // "" and "-" are standard output.
  static output file_or_standard(const std::string& path);

  // Throws now what writing there would throw later, so that a long run is not lost to a typo.
  static void check(const std::string& path);

  // Removes what a writer of that path left behind when it was killed.
  static void remove_leftovers(const std::string& path);

  // False for a pipe, a device or an open descriptor's name: what is written there stays.
  static bool can_replace(const std::string& path);

  void write(std::string_view bytes);
  // What is written after this is appended.
  void commit();
  void flush();
  bool is_terminal() const;

 private:
  [[noreturn]] void fail() const;

  std::string name_;
  std::string target_;
  std::string temporary_;
  descriptor file_;
  std::string pending_;
};

}  // namespace kerntime
