// glibc's stdio bypasses a hooked write, so the stdio calls are hooked too. Each hook makes the
// program's own call unchanged and only looks on, so buffering, order and errors stay as they were.

#include <sys/uio.h>

#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <span>

#include "inject/lines.hpp"
#include "inject/next.hpp"

namespace kerntime::recorder {
namespace {

int descriptor_of(FILE* stream) {
  if (stream == stdout) return 1;
  return stream == stderr ? 2 : -1;
}

void watch(int descriptor, const void* bytes, std::size_t size) {
  if (!is_watched(descriptor)) return;
  const entry_guard guard;
  if (guard) watch_output(descriptor, {static_cast<const char*>(bytes), size});
}

template <class Print>
int watch_formatted(int descriptor, const char* pattern, va_list arguments, Print print) {
  if (!is_watched(descriptor)) return print();
  va_list again;
  va_copy(again, arguments);
  const int errno_before = errno;  // for %m
  const int result = print();
  if (result > 0) {
    const entry_guard guard;
    errno = errno_before;
    if (guard) watch_formatted_output(descriptor, pattern, again);
  }
  va_end(again);
  return result;
}

int print(FILE* stream, const char* pattern, va_list arguments) {
  return watch_formatted(descriptor_of(stream), pattern, arguments,
                         [&] { return next_vfprintf.address()(stream, pattern, arguments); });
}

int print_checked(FILE* stream, int level, const char* pattern, va_list arguments) {
  return watch_formatted(descriptor_of(stream), pattern, arguments, [&] {
    return next___vfprintf_chk.address()(stream, level, pattern, arguments);
  });
}

using put_text = next_definition<int(const char*, FILE*)>;
int put(put_text& next, const char* characters, FILE* stream) {
  const int result = next.address()(characters, stream);
  if (result >= 0 && is_watched(descriptor_of(stream))) {
    watch(descriptor_of(stream), characters, std::strlen(characters));
  }
  return result;
}

int put(int character, FILE* stream) {
  const int result = next_putc.address()(character, stream);
  const auto byte = static_cast<char>(character);
  if (result != EOF) watch(descriptor_of(stream), &byte, 1);
  return result;
}

std::size_t put(next_definition<write_items>& next, const void* items, std::size_t size,
                std::size_t count, FILE* stream) {
  const std::size_t written = next.address()(items, size, count, stream);
  watch(descriptor_of(stream), items, size * written);
  return written;
}

}  // namespace

KERNTIME_HOOK_AS(vfprintf, int, (FILE * stream, const char* pattern, va_list arguments)) {
  return print(stream, pattern, arguments);
}

KERNTIME_HOOK_AS(vprintf, int, (const char* pattern, va_list arguments)) {
  return print(stdout, pattern, arguments);
}

KERNTIME_HOOK_AS(__vfprintf_chk, int,
                 (FILE * stream, int level, const char* pattern, va_list arguments)) {
  return print_checked(stream, level, pattern, arguments);
}

KERNTIME_HOOK_AS(__vprintf_chk, int, (int level, const char* pattern, va_list arguments)) {
  return print_checked(stdout, level, pattern, arguments);
}

KERNTIME_HOOK_AS(printf, int, (const char* pattern, ...)) {
  va_list arguments;
  va_start(arguments, pattern);
  const int result = print(stdout, pattern, arguments);
  va_end(arguments);
  return result;
}

KERNTIME_HOOK_AS(fprintf, int, (FILE * stream, const char* pattern, ...)) {
  va_list arguments;
  va_start(arguments, pattern);
  const int result = print(stream, pattern, arguments);
  va_end(arguments);
  return result;
}

KERNTIME_HOOK_AS(__printf_chk, int, (int level, const char* pattern, ...)) {
  va_list arguments;
  va_start(arguments, pattern);
  const int result = print_checked(stdout, level, pattern, arguments);
  va_end(arguments);
  return result;
}

KERNTIME_HOOK_AS(__fprintf_chk, int, (FILE * stream, int level, const char* pattern, ...)) {
  va_list arguments;
  va_start(arguments, pattern);
  const int result = print_checked(stream, level, pattern, arguments);
  va_end(arguments);
  return result;
}

KERNTIME_HOOK_AS(puts, int, (const char* characters)) {
  const int result = next_puts.address()(characters);
  if (result >= 0 && is_watched(1)) {
    watch(1, characters, std::strlen(characters));
    watch(1, "\n", 1);
  }
  return result;
}

KERNTIME_HOOK_AS(fputs, int, (const char* characters, FILE* stream)) {
  return put(next_fputs, characters, stream);
}

KERNTIME_HOOK_AS(fputs_unlocked, int, (const char* characters, FILE* stream)) {
  return put(next_fputs_unlocked, characters, stream);
}

KERNTIME_HOOK_AS(putc, int, (int character, FILE* stream)) { return put(character, stream); }
KERNTIME_HOOK_AS(fputc, int, (int character, FILE* stream)) { return put(character, stream); }
KERNTIME_HOOK_AS(putchar, int, (int character)) { return put(character, stdout); }

KERNTIME_HOOK_AS(fwrite, std::size_t,
                 (const void* items, std::size_t size, std::size_t count, FILE* stream)) {
  return put(next_fwrite, items, size, count, stream);
}

KERNTIME_HOOK_AS(fwrite_unlocked, std::size_t,
                 (const void* items, std::size_t size, std::size_t count, FILE* stream)) {
  return put(next_fwrite_unlocked, items, size, count, stream);
}

KERNTIME_HOOK_AS(write, ssize_t, (int descriptor, const void* bytes, std::size_t size)) {
  const ssize_t written = next_write.address()(descriptor, bytes, size);
  if (written > 0) watch(descriptor, bytes, static_cast<std::size_t>(written));
  return written;
}

KERNTIME_HOOK_AS(writev, ssize_t, (int descriptor, const iovec* parts, int count)) {
  const ssize_t written = next_writev.address()(descriptor, parts, count);
  if (written <= 0) return written;
  auto left = static_cast<std::size_t>(written);
  for (const iovec& part : std::span(parts, static_cast<std::size_t>(count))) {
    watch(descriptor, part.iov_base, std::min(part.iov_len, left));
    left -= std::min(part.iov_len, left);
  }
  return written;
}

}  // namespace kerntime::recorder
