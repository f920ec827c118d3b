#include "output/export/sqlite_export.h"

#include <fcntl.h>
#include <sqlite3.h>

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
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
#include "base/hash.h"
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
  duration_ns INTEGER NOT NULL, source TEXT NOT NULL, weight INTEGER NOT NULL);
CREATE TABLE segments (request_id TEXT NOT NULL, start_ns INTEGER NOT NULL, duration_ns INTEGER NOT NULL,
  kind TEXT NOT NULL, function TEXT NOT NULL, actor INTEGER, stack_id INTEGER, request_kind TEXT NOT NULL,
  request_stack_id INTEGER, steps INTEGER NOT NULL);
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
  // Its statistics take a lock for each allocation. This has no effect once SQLite has been used.
  sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  sqlite3* opened = nullptr;
  const int status =
      sqlite3_open_v2(name.c_str(), &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  SqliteConnection connection(opened, sqlite3_close);
  ::unlink(name.c_str());
  if (status != SQLITE_OK) fail_to_build(sqlite3_errstr(status));
  execute(opened, kSchema);
  return connection;
}

// A wait in a queue has steps for each of those ahead, which would give n requests n² rows.
constexpr std::size_t kMostStepsOfAWait = 32;

// One step of a path, or several that differ only in their time and their actor.
struct SegmentRow {
  Nanos start = 0;
  Nanos duration = 0;
  Kind kind = Kind::other;
  StackId frame{};
  StackId site{};
  ActorId actor{};
  std::uint64_t steps = 1;
};

std::vector<SegmentRow> sum_like_steps(std::span<const SegmentRow> steps) {
  std::vector<SegmentRow> sums;
  boost::unordered_flat_map<std::pair<std::uint64_t, Kind>, std::size_t> places;
  for (const SegmentRow& step : steps) {
    const auto [place, is_new] = places.try_emplace(
        {pack(static_cast<std::uint32_t>(step.frame), static_cast<std::uint32_t>(step.site)), step.kind},
        sums.size());
    if (is_new) {
      sums.push_back(step);
      continue;
    }
    SegmentRow& sum = sums[place->second];
    sum.duration += step.duration;
    ++sum.steps;
    if (sum.actor != step.actor) sum.actor = ActorId::none;
  }
  return sums;
}

}  // namespace

// Inserts many rows with each statement, which takes half the time.
class SqliteInsertion {
 public:
  SqliteInsertion(sqlite3* connection, std::string table, std::size_t columns)
      : connection_(connection), table_(std::move(table)), columns_(columns), cells_(kRowsAtOnce * columns) {}

  template <class... Values>
  void add(const Values&... values) {
    (set(cells_[filled_++], values), ...);
    if (filled_ == cells_.size()) flush();
  }

  void flush() {
    if (filled_ == 0) return;
    if (!statement_ || static_cast<std::size_t>(sqlite3_bind_parameter_count(statement_.get())) != filled_)
      prepare();
    for (std::size_t index = 0; index < filled_; ++index) bind(static_cast<int>(index) + 1, cells_[index]);
    filled_ = 0;
    sqlite3_step(statement_.get());
    if (sqlite3_reset(statement_.get()) != SQLITE_OK) fail_to_build(sqlite3_errmsg(connection_));
  }

 private:
  static constexpr std::size_t kRowsAtOnce = 64;

  struct Cell {
    int type = SQLITE_NULL;
    sqlite3_int64 number = 0;
    std::string text;
  };

  static void set(Cell& cell, std::integral auto number) {
    cell.type = SQLITE_INTEGER;
    cell.number = static_cast<sqlite3_int64>(number);
  }
  static void set(Cell& cell, std::string_view text) {
    cell.type = SQLITE_TEXT;
    cell.text = valid_utf8(text);
  }
  template <class Value>
  static void set(Cell& cell, const std::optional<Value>& value) {
    value ? set(cell, *value) : void(cell.type = SQLITE_NULL);
  }

  void bind(int place, const Cell& cell) {
    if (cell.type == SQLITE_INTEGER) {
      sqlite3_bind_int64(statement_.get(), place, cell.number);
    } else if (cell.type == SQLITE_TEXT) {
      sqlite3_bind_text64(statement_.get(), place, cell.text.c_str(), cell.text.size(), SQLITE_STATIC,
                          SQLITE_UTF8);
    } else {
      sqlite3_bind_null(statement_.get(), place);
    }
  }

  void prepare() {
    std::string sql = "INSERT OR FAIL INTO " + table_ + " VALUES (?";
    for (std::size_t index = 1; index < filled_; ++index) sql += index % columns_ == 0 ? "), (?" : ", ?";
    sql += ')';
    sqlite3_stmt* statement = nullptr;
    if (sqlite3_prepare_v2(connection_, sql.c_str(), -1, &statement, nullptr) != SQLITE_OK)
      fail_to_build(sqlite3_errmsg(connection_));
    statement_.reset(statement);
  }

  sqlite3* connection_;
  std::string table_;
  std::size_t columns_;
  std::vector<Cell> cells_;
  std::size_t filled_ = 0;
  std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)> statement_{nullptr, sqlite3_finalize};
};

struct SqliteExport::Database {
  const StackTable& stacks;
  bool has_all_steps = false;
  FileDescriptor file{};
  SqliteConnection connection = open_nameless(file);
  SqliteInsertion requests{connection.get(), "requests", 6};
  SqliteInsertion segments{connection.get(), "segments", 10};
  SqliteInsertion frames{connection.get(), "stacks", 5};
  SqliteInsertion collections{connection.get(), "collections", 9};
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

  // The steps are of a time in which the request itself was in one state.
  void add_steps(std::string_view request, const Link& own, std::vector<SegmentRow>& steps) {
    if (steps.size() > kMostStepsOfAWait && !has_all_steps) steps = sum_like_steps(steps);
    for (const SegmentRow& row : steps) {
      const auto site = id_of(row.site);
      segments.add(request, row.start, row.duration, name_of(row.kind), enclosing_label(stacks, row.frame),
                   unless_zero(index_of(row.actor)), site, name_of(own.kind), id_of(own.stack), row.steps);
    }
  }
};

SqliteExport::SqliteExport(const StackTable& stacks, bool with_all_steps)
    : database_(std::make_unique<Database>(stacks, with_all_steps)) {}

SqliteExport::~SqliteExport() = default;

void SqliteExport::add(const RequestDetail& detail, std::uint64_t weight, std::string_view source) {
  const StackTable& stacks = database_->stacks;
  const std::string id = detail.request.id.to_string();
  database_->requests.add(id, detail.endpoint, detail.request.start, detail.request.duration(), source,
                          weight);
  const std::vector<Segment>& segments = detail.path.segments;
  std::vector<SegmentRow> steps;
  for (std::size_t index = 0; index < segments.size(); ++index) {
    const Segment& segment = segments[index];
    const Chain chain = detail.path.chain(segment);
    steps.push_back({segment.start, segment.duration(), kind_of(chain),
                     frame_to_show(chain, detail.blamed[index], stacks), site_of(chain, stacks).stack,
                     segment.actor});
    const Link& own = chain.front();
    const Link* next = index + 1 < segments.size() ? detail.path.chain(segments[index + 1]).data() : nullptr;
    if (next != nullptr && next->kind == own.kind && next->stack == own.stack) continue;
    database_->add_steps(id, own, steps);
    steps.clear();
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
  for (SqliteInsertion* table :
       {&database_->requests, &database_->segments, &database_->frames, &database_->collections})
    table->flush();
  execute(database_->connection.get(), kIndexes);
  std::vector<std::uint8_t> chunk(std::size_t{1} << 20);
  for (ssize_t size = 0; (size = ::read(database_->file.get(), chunk.data(), chunk.size())) != 0;) {
    if (size < 0 && errno != EINTR) fail_to_build(describe_errno(errno));
    if (size > 0) output(Bytes(chunk).first(size));
  }
}

}  // namespace longpole
