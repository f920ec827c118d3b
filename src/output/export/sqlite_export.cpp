#include "output/export/sqlite_export.h"

#include <fcntl.h>
#include <sqlite3.h>

#include <boost/unordered/unordered_flat_set.hpp>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "analysis/blame/blame.h"
#include "base/error.h"
#include "base/file_descriptor.h"
#include "base/text.h"

namespace longpole {
namespace {

// Nobody sees the file before it is whole, so it needs no journal.
constexpr const char* kSchema = R"(
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
PRAGMA user_version = 1;
BEGIN;
CREATE TABLE requests (id TEXT NOT NULL, endpoint TEXT NOT NULL, start_ns INTEGER NOT NULL,
  duration_ns INTEGER NOT NULL, source TEXT NOT NULL);
CREATE TABLE segments (request_id TEXT NOT NULL, start_ns INTEGER NOT NULL, duration_ns INTEGER NOT NULL,
  kind TEXT NOT NULL, function TEXT NOT NULL, actor INTEGER, stack_id INTEGER, request_kind TEXT NOT NULL,
  request_stack_id INTEGER);
CREATE TABLE stacks (id INTEGER NOT NULL, depth INTEGER NOT NULL, function TEXT NOT NULL, file TEXT,
  line INTEGER, PRIMARY KEY (id, depth)) WITHOUT ROWID;
CREATE TABLE collections (start_ns INTEGER NOT NULL, duration_ns INTEGER NOT NULL, pause_ns INTEGER NOT NULL,
  reason TEXT NOT NULL, generation INTEGER, heap_bytes INTEGER NOT NULL, function TEXT, stack_id INTEGER,
  source TEXT NOT NULL);
)";

constexpr const char* kIndexes = R"(
CREATE INDEX requests_by_id ON requests (id);
CREATE INDEX requests_by_endpoint ON requests (endpoint, duration_ns);
CREATE INDEX segments_by_request ON segments (request_id, start_ns);
COMMIT;
)";

[[noreturn]] void fail_to_build(const std::string& why) {
  throw Error("cannot build the database: " + why, "Set TMPDIR to a folder with room.");
}

template <class Number>
std::optional<Number> unless_zero(Number number) {
  return number == 0 ? std::nullopt : std::optional(number);
}

using SqliteConnection = std::unique_ptr<sqlite3, decltype(&sqlite3_close)>;

void execute(sqlite3* connection, const char* sql) {
  if (sqlite3_exec(connection, sql, nullptr, nullptr, nullptr) != SQLITE_OK)
    fail_to_build(sqlite3_errmsg(connection));
}

// SQLite opens files only by name, so the file is unlinked just after it is opened.
SqliteConnection open_nameless(FileDescriptor& file) {
  std::error_code error;
  std::string name = std::filesystem::temp_directory_path(error) / "longpole-XXXXXX";
  if (error) fail_to_build(error.message());
  file = FileDescriptor(::mkostemp(name.data(), O_CLOEXEC));
  if (!file.is_open()) fail_to_build(describe_errno(errno));
  sqlite3* opened = nullptr;
  const int status = sqlite3_open_v2(name.c_str(), &opened, SQLITE_OPEN_READWRITE, nullptr);
  SqliteConnection connection(opened, sqlite3_close);
  ::unlink(name.c_str());
  if (status != SQLITE_OK) fail_to_build(sqlite3_errstr(status));
  execute(opened, kSchema);
  return connection;
}

}  // namespace

class SqliteInsertion {
 public:
  SqliteInsertion(sqlite3* connection, const char* sql) : connection_(connection) {
    sqlite3_stmt* statement = nullptr;
    if (sqlite3_prepare_v2(connection, sql, -1, &statement, nullptr) != SQLITE_OK)
      fail_to_build(sqlite3_errmsg(connection));
    statement_.reset(statement);
  }

  template <class... Values>
  void add(const Values&... values) {
    int column = 0;
    (bind(++column, values), ...);
    sqlite3_step(statement_.get());
    if (sqlite3_reset(statement_.get()) != SQLITE_OK) fail_to_build(sqlite3_errmsg(connection_));
  }

 private:
  void bind(int column, std::integral auto number) {
    sqlite3_bind_int64(statement_.get(), column, static_cast<sqlite3_int64>(number));
  }
  void bind(int column, std::string_view text) {
    const std::string valid = valid_utf8(text);
    sqlite3_bind_text64(statement_.get(), column, valid.c_str(), valid.size(), SQLITE_TRANSIENT, SQLITE_UTF8);
  }
  template <class Value>
  void bind(int column, const std::optional<Value>& value) {
    value ? bind(column, *value) : void(sqlite3_bind_null(statement_.get(), column));
  }

  sqlite3* connection_;
  std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)> statement_{nullptr, sqlite3_finalize};
};

struct SqliteExport::Database {
  const StackTable& stacks;
  FileDescriptor file{};
  SqliteConnection connection = open_nameless(file);
  SqliteInsertion requests{connection.get(), "INSERT INTO requests VALUES (?, ?, ?, ?, ?)"};
  SqliteInsertion segments{connection.get(), "INSERT INTO segments VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"};
  SqliteInsertion frames{connection.get(), "INSERT INTO stacks VALUES (?, ?, ?, ?, ?)"};
  SqliteInsertion collections{connection.get(), "INSERT INTO collections VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"};
  boost::unordered_flat_set<StackId> written{};

  std::optional<std::size_t> id_of(StackId stack) {
    int depth = 0;
    for (StackId at = written.insert(stack).second ? stack : StackId::none; at != StackId::none;
         at = stacks.caller(at)) {
      const Frame& frame = stacks.frame(at);
      frames.add(index_of(stack), depth++, function_label(stacks, at),
                 frame.file == TextId::none ? std::nullopt : std::optional(stacks.text(frame.file)),
                 unless_zero(frame.line));
    }
    return unless_zero(index_of(stack));
  }
};

SqliteExport::SqliteExport(const StackTable& stacks) : database_(std::make_unique<Database>(stacks)) {}

SqliteExport::~SqliteExport() = default;

void SqliteExport::add(const RequestDetail& detail, std::string_view source) {
  const StackTable& stacks = database_->stacks;
  const std::string id = detail.request.id.to_string();
  database_->requests.add(id, detail.endpoint, detail.request.start, detail.request.duration(), source);
  for (std::size_t index = 0; index < detail.path.segments.size(); ++index) {
    const Segment& segment = detail.path.segments[index];
    const Chain chain = detail.path.chain(segment);
    const auto site = database_->id_of(site_of(chain, stacks).stack);
    const auto own = database_->id_of(chain.front().stack);
    database_->segments.add(id, segment.start, segment.duration(), name_of(kind_of(chain)),
                            enclosing_label(stacks, frame_to_show(chain, detail.blamed[index], stacks)),
                            unless_zero(index_of(segment.actor)), site, name_of(chain.front().kind), own);
  }
}

void SqliteExport::add(const Collection& collection, std::string_view source) {
  const StackTable& stacks = database_->stacks;
  const std::optional<std::size_t> stack = database_->id_of(collection.stack);
  database_->collections.add(
      collection.time - collection.duration, collection.duration, collection.pause,
      name_of(collection.reason), collection.generation, collection.heap_bytes,
      stack ? std::optional(function_label(stacks, frame_to_blame(collection.stack, stacks))) : std::nullopt,
      stack, source);
}

void SqliteExport::finish(const std::function<void(Bytes)>& output) {
  execute(database_->connection.get(), kIndexes);
  std::vector<std::uint8_t> chunk(std::size_t{1} << 20);
  for (ssize_t size = 0; (size = ::read(database_->file.get(), chunk.data(), chunk.size())) != 0;) {
    if (size < 0 && errno != EINTR) fail_to_build(describe_errno(errno));
    if (size > 0) output(Bytes(chunk).first(size));
  }
}

}  // namespace longpole
