#pragma once

#include <memory>
#include <optional>

#include "base/byte_store.hpp"
#include "base/error.hpp"
#include "recording/file_format.hpp"

struct ZSTD_DCtx_s;
struct ZSTD_CCtx_s;

// The compressed, checksummed blocks of which a file consists.
namespace kerntime::file_format {

class damage : public error {
 public:
  damage(const std::string& path, std::string_view flaw);

  std::string how;
};

// Each throws the error for that kind of file.
[[noreturn]] void too_large(const std::string& path, std::string_view how);
[[noreturn]] void damaged(const std::string& path, std::string_view how);
[[noreturn]] void too_new(const std::string& path, std::string_view how);
[[noreturn]] void cut_too_early(const std::string& path);

inline constexpr std::size_t signature_bytes = magic.size() + sizeof version;
std::string signature();
// Throws unless the file's first bytes are those of a recording that can be read.
u32 version_in(std::string_view front, const std::string& path);

class block_reader {
 public:
  block_reader(const byte_store& bytes, std::string path);

  // Moves `offset` past the block. Nothing where the file stops before a whole one.
  std::optional<std::string_view> read(u64& offset);
  // Of the last block. It shows whether that has changed since.
  u32 checksum() const;

 private:
  const byte_store& bytes_;
  std::string path_;
  std::shared_ptr<ZSTD_DCtx_s> zstd_;
  block_header header_{};
  std::string stored_;
  std::string raw_;
};

class block_compressor {
 public:
  block_compressor();

  void append_block(std::string& file, std::string_view raw);

 private:
  std::shared_ptr<ZSTD_CCtx_s> zstd_;
  std::string stored_;
};

}  // namespace kerntime::file_format
