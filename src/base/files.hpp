#pragma once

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

// Reads until `size` bytes or the end, and returns how many came. Throws if reading fails.
std::size_t read_fully(const descriptor& file, void* into, std::size_t size,
                       const std::string& name);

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

  void write(std::string_view bytes);
  void commit();
  bool is_terminal() const;

 private:
  void flush();
  [[noreturn]] void fail() const;

  std::string name_;
  std::string target_;
  std::string temporary_;
  descriptor file_;
  std::string pending_;
};

}  // namespace kerntime
