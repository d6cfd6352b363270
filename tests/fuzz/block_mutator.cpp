#include <zstd.h>

#include <cstring>
#include <random>

#include "recording/file_format.hpp"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

// Changing the file's bytes mostly fails a checksum, so this mostly changes what one block holds.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t most, unsigned seed) {
  using namespace kerntime;
  using file_format::block_header;
  std::minstd_rand random(seed);
  std::vector<std::pair<std::size_t, block_header>> blocks;
  block_header header{};
  for (std::size_t at = file_format::magic.size() + sizeof(u32); at + sizeof header <= size;
       at += sizeof header + header.stored_bytes) {
    std::memcpy(&header, data + at, sizeof header);
    if (header.stored_bytes > size - at - sizeof header ||
        header.compressed_bytes > header.stored_bytes ||
        header.raw_bytes > file_format::max_raw_bytes)
      break;
    blocks.emplace_back(at, header);
  }
  if (blocks.empty() || random() % 16 == 0) return LLVMFuzzerMutate(data, size, most);

  const auto [at, old] = blocks[random() % blocks.size()];
  std::vector<std::uint8_t> raw(old.raw_bytes + 16);
  if (old.raw_bytes == 0 || ZSTD_decompress(raw.data(), raw.size(), data + at + sizeof old,
                                            old.compressed_bytes) != old.raw_bytes)
    return LLVMFuzzerMutate(data, size, most);
  if (random() % 2 == 0) {
    raw.resize(LLVMFuzzerMutate(raw.data(), old.raw_bytes, raw.size()));
  } else {  // one number changes, and the block keeps its shape
    raw.resize(old.raw_bytes);
    std::uint8_t& byte = raw[random() % raw.size()];
    byte = static_cast<std::uint8_t>((byte & 0x80) | (random() % (random() % 2 == 0 ? 4 : 128)));
  }

  std::string stored(ZSTD_compressBound(raw.size()), '\0');
  stored.resize(ZSTD_compress(stored.data(), stored.size(), raw.data(), raw.size(), 1));
  header = {0, static_cast<u32>(stored.size()), static_cast<u32>(raw.size()), 0};
  stored.resize(std::max(stored.size(), raw.size() / file_format::max_expansion + 1));
  header.stored_bytes = static_cast<u32>(stored.size());
  header.check = header.expected_check();
  std::string file(reinterpret_cast<const char*>(data), size);
  file.replace(at, sizeof old + old.stored_bytes,
               std::string(reinterpret_cast<const char*>(&header), sizeof header) + stored);
  if (file.size() > most) return size;
  std::copy(file.begin(), file.end(), data);
  return file.size();
}
