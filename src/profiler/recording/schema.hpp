#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "recording/file_format.hpp"
#include "recording/varint.hpp"

// What a file says of its own tables and columns, and which of them this kerntime knows.
namespace kerntime::file_format {

struct table_description {
  u64 id = 0;
  std::string name;
  bool required = false;             // a reader that does not know it must refuse the file
  std::vector<std::string> columns;  // a name, and for a quantity its unit: "start:ns"
};
using schema = std::vector<table_description>;

// What kerntime writes in that version. Files before version 3 do not say it themselves.
schema schema_of_version(u32 number);

std::string encode(const schema& tables);
// Clears in.ok() if it is no schema.
schema decode_schema(byte_reader& in);

struct stored_table {
  std::optional<table> which;                       // nothing if it is to be skipped
  std::vector<std::optional<std::size_t>> columns;  // each one's place among the row's fields
};

struct reading_plan {
  explicit reading_plan(const schema& stored);

  std::map<u64, stored_table> tables;  // by id
  std::vector<std::string> skipped;    // "table" or "table.column"
  std::optional<std::string> unknown_required;
};

}  // namespace kerntime::file_format
