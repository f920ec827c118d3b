#include "runtimes/go/wire/legacy_trace.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <utility>

#include "base/id.h"
#include "base/text.h"

namespace longpole::go_legacy {
namespace {

constexpr std::uint8_t kBatchByte = 0x41;
constexpr std::uint64_t kNoProcessor = ~std::uint64_t{0};
constexpr std::uint64_t kMaxProcessors = 4096;
constexpr std::uint64_t kImpossibleProcessor = 1 << 16;
// Ids count up from 1. This many may be missing, through damage, before one counts as damaged itself.
constexpr std::uint64_t kMissingIds = 65536;
constexpr std::size_t kBytesBetweenReports = 256 << 10;

// Whether records of this type have a place in their processor's order.
bool is_event(Type type) {
  return spec_of(type).is_timed && type != Type::CPUSample;
}

bool is_batch_header(const Record& record) {
  return record.type == Type::Batch &&
         (record.arguments[0] < kImpossibleProcessor || record.arguments[0] == kNoProcessor);
}

class Indexer {
 public:
  Indexer(Bytes bytes, const IndexWatch& watch) : bytes_(bytes), watch_(watch) {}

  Trace index() {
    for (Bytes rest = bytes_.subspan(go_trace::kHeaderSize); !rest.empty();) rest = read_batch(rest);
    watch_(index_bytes(), bytes_.size());
    finish_tables();
    std::ranges::stable_sort(trace_.tables.cpu_samples, {}, &go_trace::Generation::CpuSample::ticks);
    std::ranges::stable_sort(trace_.syscall_returns, {}, &SyscallReturn::ticks);
    std::ranges::sort(trace_.timer_goroutines);
    return std::move(trace_);
  }

 private:
  // Returns the bytes from the next batch on.
  Bytes read_batch(Bytes bytes) {
    report_size(bytes);
    ByteCursor cursor(bytes);
    Record header;
    if (!read_record(cursor, header) || !is_batch_header(header)) return skip_damage(bytes, !cursor.ok());
    const bool has_room = header.arguments[0] < kMaxProcessors || header.arguments[0] == kNoProcessor;
    if (!has_room && !looks_like_batch(bytes)) return skip_damage(bytes, false);
    if (!has_room) pass_limit(kMaxProcessors, "processors");
    ++counts_[index_of(Type::Batch)];
    latest_ticks_ = header.arguments[1];

    Batch batch{cursor.rest(), latest_ticks_, messages_.size()};
    bool has_events = false;
    Bytes rest = cursor.rest();
    for (Record record; !rest.empty() && rest[0] != kBatchByte; rest = cursor.rest()) {
      report_size(rest);
      batch.ends_in_damage = !read_record(cursor, record) || !add(record);
      if (batch.ends_in_damage) break;
      has_events |= is_event(record.type);
    }
    batch.records = batch.records.first(batch.records.size() - rest.size());
    if (has_events && has_room) {
      const auto [entry, is_new] = processor_index_.emplace(header.arguments[0], trace_.processors.size());
      if (is_new) trace_.processors.push_back({header.arguments[0], {}});
      trace_.processors[entry->second].batches.push_back(batch);
    }
    return batch.ends_in_damage ? skip_damage(rest, !cursor.ok()) : rest;
  }

  void report_size(Bytes rest) {
    const std::size_t done = bytes_.size() - rest.size();
    if (done < next_report_) return;
    next_report_ = done + kBytesBetweenReports;
    watch_(index_bytes(), done);
  }

  [[nodiscard]] std::uint64_t index_bytes() const {
    const auto bytes_of = [](const auto&... lists) { return (std::span(lists).size_bytes() + ...); };
    const go_trace::Generation& tables = trace_.tables;
    return counts_[index_of(Type::Batch)] * sizeof(Batch) +
           bytes_of(tables.frames, tables.stacks, tables.cpu_samples, trace_.syscall_returns,
                    trace_.timer_goroutines, strings_, messages_);
  }

  bool add(const Record& record) {
    const auto& arguments = record.arguments;
    switch (record.type) {
      case Type::Frequency: trace_.tables.ticks_per_second = arguments[0]; break;
      case Type::TimerGoroutine: trace_.timer_goroutines.push_back(arguments[0]); break;
      case Type::String: strings_.emplace_back(arguments[0], as_text(record.tail)); break;
      case Type::UserLog: messages_.push_back(as_text(record.tail)); break;
      case Type::CPUSample:
        trace_.tables.cpu_samples.push_back({arguments[0], go_trace::kNoThread, arguments[2], arguments[3]});
        break;
      case Type::GoSysExit:
        if (arguments[2] != 0) trace_.syscall_returns.push_back({arguments[2], arguments[0], arguments[1]});
        break;
      case Type::Stack:
        if (!add_stack(ByteCursor(record.tail))) return false;
        break;
      default: break;
    }
    highest_stack_ = std::max(highest_stack_, record.stack());
    ++counts_[index_of(record.type)];
    return true;
  }

  bool add_stack(ByteCursor cursor) {
    auto& frames = trace_.tables.frames;
    go_trace::Generation::Stack stack{cursor.varint(), frames.size(), cursor.varint()};
    for (std::size_t left = stack.frame_count; left > 0 && cursor.ok(); --left) {
      const go_trace::Generation::Frame frame{cursor.varint(), cursor.varint(), cursor.varint(),
                                              cursor.varint()};
      if (stack.frame_count - left < go_trace::kMaxStackDepth) frames.push_back(frame);
    }
    if (!cursor.ok() || !cursor.at_end()) {
      frames.resize(stack.first_frame);
      return false;
    }
    if (stack.frame_count > go_trace::kMaxStackDepth) {
      pass_limit(go_trace::kMaxStackDepth, "frames in a stack");
      stack.frame_count = go_trace::kMaxStackDepth;
    }
    trace_.tables.stacks.push_back(stack);
    return true;
  }

  void pass_limit(std::uint64_t limit, const char* of_what) {
    if (trace_.limit_passed.empty()) trace_.limit_passed = "over " + with_commas(limit) + " " + of_what;
  }

  Bytes skip_damage(Bytes bad, bool ran_out) {
    Bytes rest = bad.subspan(1);
    while (!rest.empty() && (rest[0] != kBatchByte || !looks_like_batch(rest))) rest = rest.subspan(1);
    if (rest.empty() && ran_out) {
      trace_.is_cut = true;
    } else if (trace_.damaged_batches++ == 0) {
      trace_.first_damage_offset = bytes_.size() - bad.size();
    }
    return rest;
  }

  // A batch's first byte is common, so the header must also be near in time, and be followed by good records.
  [[nodiscard]] bool looks_like_batch(Bytes bytes) const {
    constexpr int kRecordsChecked = 8;
    ByteCursor cursor(bytes);
    Record record;
    if (!read_record(cursor, record) || !is_batch_header(record)) return false;
    const auto [earlier, later] = std::minmax(record.arguments[1], latest_ticks_);
    if (latest_ticks_ != 0 && earlier < later / 16) return false;
    for (int i = 0; i < kRecordsChecked && !cursor.at_end(); ++i) {
      if (!read_record(cursor, record)) return false;
    }
    return true;
  }

  void finish_tables() {
    go_trace::Generation& tables = trace_.tables;
    tables.version = go_trace::parse_header(bytes_).value_or(0);
    tables.number = 1;
    tables.strings.resize(1);
    for (const auto& [id, text] : strings_) {
      if (id == 0 || id > strings_.size() + kMissingIds) continue;
      if (id >= tables.strings.size()) tables.strings.resize(id + 1);
      tables.strings[id] = text;
    }
    for (Processor& processor : trace_.processors) {
      for (Batch& batch : processor.batches) batch.first_message += tables.strings.size();
    }
    tables.strings.insert(tables.strings.end(), messages_.begin(), messages_.end());

    trace_.is_cut |= trace_.damaged_batches == 0 && highest_stack_ > tables.stacks.size();
    std::erase_if(tables.stacks,
                  [last = tables.stacks.size() + kMissingIds](const auto& stack) { return stack.id > last; });
    for (std::size_t type = 0; type < kTypeCount; ++type) {
      if (counts_[type] > 0)
        tables.legacy_counts.emplace_back(spec_of(id_at<Type>(type)).name, counts_[type]);
    }
  }

  Bytes bytes_;
  const IndexWatch& watch_;
  std::size_t next_report_ = kBytesBetweenReports;
  Trace trace_;
  boost::unordered_flat_map<std::uint64_t, std::size_t> processor_index_;
  std::vector<std::pair<std::uint64_t, std::string_view>> strings_;
  std::vector<std::string_view> messages_;
  std::array<std::uint64_t, kTypeCount> counts_{};
  std::uint64_t latest_ticks_ = 0;
  std::uint64_t highest_stack_ = 0;
};

}  // namespace

Trace index_trace(Bytes bytes, const IndexWatch& watch) {
  return Indexer(bytes, watch).index();
}

void ProcessorCursor::advance() {
  has_upcoming_ = true;
  while (true) {
    while (!rest_.at_end() && read_record(rest_, upcoming_)) {
      if (!is_event(upcoming_.type)) continue;
      upcoming_.ticks += upcoming_.delta;
      if (upcoming_.type == Type::UserLog) upcoming_.message = next_message_++;
      return;
    }
    if (std::exchange(ends_in_damage_, false)) {
      upcoming_.type = Type::Lost;
      return;
    }
    if (batches_.empty()) break;
    const Batch& batch = batches_.front();
    batches_ = batches_.subspan(1);
    rest_ = ByteCursor(batch.records);
    upcoming_.ticks = batch.ticks;
    next_message_ = batch.first_message;
    ends_in_damage_ = batch.ends_in_damage;
  }
  has_upcoming_ = false;
}

}  // namespace longpole::go_legacy
