// Writes requests, their paths and collections as a SQLite database. docs/export.md describes its tables.
#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "analysis/latency/latency_report.h"
#include "base/bytes.h"
#include "model/memory.h"

namespace longpole {

// Its methods throw Error. The database is built in an unlinked file in TMPDIR.
class SqliteExport {
 public:
  // Unless `with_all_steps`, the like steps of a wait that has very many share a row.
  SqliteExport(const StackTable& stacks, bool with_all_steps);
  SqliteExport(const SqliteExport&) = delete;
  SqliteExport& operator=(const SqliteExport&) = delete;
  ~SqliteExport();

  void add(const RequestDetail& detail, std::uint64_t weight, std::string_view source);
  void add(const Collection& collection, std::string_view source);
  void finish(const std::function<void(Bytes)>& output);

 private:
  struct Database;

  std::unique_ptr<Database> database_;
};

}  // namespace longpole
