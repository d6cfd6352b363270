#include "recording/blocks.hpp"

#include <zstd.h>

#include <bit>
#include <cstring>

#include "base/format.hpp"

namespace kerntime::file_format {
namespace {

static_assert(std::endian::native == std::endian::little, "headers are written as they lie");

constexpr const char* copy_again = "Copy the file again, in binary mode, or record again";

}  // namespace

void too_large(const std::string& path, std::string_view how) {
  throw error(text("'{}' is too large to read: {}", path, how),
              "Record less, with --delay and --duration");
}

damage::damage(const std::string& path, std::string_view flaw)
    : error(text("'{}' is damaged: {}", path, flaw), copy_again), how(flaw) {}

void damaged(const std::string& path, std::string_view how) { throw damage(path, how); }

void too_new(const std::string& path, std::string_view how) {
  throw error(text("'{}' {}", path, how), "Update kerntime to read it");
}

void cut_too_early(const std::string& path) {
  throw error(text("'{}' is truncated before its first record", path), copy_again);
}

std::string signature() {
  return std::string(magic).append(reinterpret_cast<const char*>(&version), sizeof version);
}

u32 version_in(std::string_view front, const std::string& path) {
  const std::string remedy = "Give a file saved by 'kerntime run -o FILE'";
  if (front.empty()) throw error(text("'{}' is empty", path), remedy);
  if (!magic.starts_with(front.substr(0, magic.size()))) {
    throw error(text("'{}' is not a kerntime recording, nor a result in JSON", path),
                remedy + ", or a benchmark's JSON with nothing before it");
  }
  if (front.size() < signature_bytes) cut_too_early(path);
  u32 found = 0;
  std::memcpy(&found, &front[magic.size()], sizeof found);
  if (found == 0) damaged(path, "its format version is 0");
  if (found > version)
    too_new(path,
            text("has format version {}, newer than this kerntime reads ({})", found, version));
  return found;
}

block_reader::block_reader(const byte_store& bytes, std::string path)
    : bytes_(bytes), path_(std::move(path)), zstd_(ZSTD_createDCtx(), ZSTD_freeDCtx) {}

std::optional<std::string_view> block_reader::read(u64& offset) {
  if (bytes_.read(offset, &header_, sizeof header_) < sizeof header_) return {};
  if (header_.check != header_.expected_check() || header_.raw_bytes > max_raw_bytes ||
      header_.stored_bytes > 2 * max_raw_bytes || header_.compressed_bytes > header_.stored_bytes ||
      header_.compressed_bytes < sizeof(u32) ||
      header_.raw_bytes / max_expansion > header_.stored_bytes) {
    damaged(path_, "a block's header is not valid");
  }
  stored_.resize(header_.stored_bytes);
  if (bytes_.read(offset + sizeof header_, stored_.data(), stored_.size()) < stored_.size())
    return {};
  raw_.resize(header_.raw_bytes);
  if (ZSTD_decompressDCtx(zstd_.get(), raw_.data(), raw_.size(), stored_.data(),
                          header_.compressed_bytes) != raw_.size()) {
    damaged(path_, "a block fails its checksum");
  }
  offset += sizeof header_ + stored_.size();
  return raw_;
}

u32 block_reader::checksum() const {
  u32 last_word = 0;  // where a zstd frame keeps it
  std::memcpy(&last_word, &stored_[header_.compressed_bytes - sizeof last_word], sizeof last_word);
  return last_word;
}

block_compressor::block_compressor() : zstd_(ZSTD_createCCtx(), ZSTD_freeCCtx) {
  ZSTD_CCtx_setParameter(zstd_.get(), ZSTD_c_checksumFlag, 1);
}

void block_compressor::append_block(std::string& file, std::string_view raw) {
  stored_.resize(ZSTD_compressBound(raw.size()));
  const std::size_t size =
      ZSTD_compress2(zstd_.get(), stored_.data(), stored_.size(), raw.data(), raw.size());
  if (ZSTD_isError(size) != 0) {
    throw error(text("cannot compress the recording: {}", ZSTD_getErrorName(size)),
                "Free some memory and run again");
  }
  stored_.resize(size);
  stored_.resize(std::max(size, raw.size() / max_expansion + 1));
  block_header header{static_cast<u32>(stored_.size()), static_cast<u32>(size),
                      static_cast<u32>(raw.size()), 0};
  header.check = header.expected_check();
  file.append(reinterpret_cast<const char*>(&header), sizeof header).append(stored_);
}

}  // namespace kerntime::file_format
