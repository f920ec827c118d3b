#include "runtimes/dotnet/wire/reader.h"

#include <algorithm>
#include <utility>

#include "base/id.h"
#include "base/inline.h"
#include "base/text.h"
#include "runtimes/dotnet/wire/event_secrets.h"
#include "runtimes/dotnet/wire/trace_header.h"

namespace longpole::nettrace {
namespace {

enum class ThreadProperty : std::uint8_t { name = 1, process_id, thread_id, pair };
enum class Label : std::uint8_t {
  activity = 1,
  related_activity,
  trace_id,
  span_id,
  text,
  number,
  opcode,
  keywords,
  level,
  version
};

constexpr std::uint8_t kLastLabel = 0x80;
constexpr std::uint32_t kForgetThreads = 1;
constexpr std::uint32_t kForgetMetadata = 2;

void skip_string(ByteCursor& cursor) {
  cursor.take(cursor.varint());
}

std::optional<std::uint64_t> find_thread_id(ByteCursor properties) {
  while (!properties.at_end()) {
    switch (static_cast<ThreadProperty>(properties.byte())) {
      case ThreadProperty::thread_id: return properties.varint();
      case ThreadProperty::process_id: properties.varint(); break;
      case ThreadProperty::pair: skip_string(properties); [[fallthrough]];
      case ThreadProperty::name: skip_string(properties); break;
      default: return std::nullopt;
    }
  }
  return std::nullopt;
}

}  // namespace

Reader::Reader(TypeTable& types, EventSink& sink, OnDamage on_damage)
    : types_(types),
      sink_(sink),
      framer_([this](const Block& block) { read(block); },
              [this](std::uint64_t from, std::uint64_t until) { sink_.on_skipped(from, until); }, on_damage) {
}

void Reader::read(const Block& block) {
  if (!decode(block) && damaged_blocks_++ == 0) first_damage_offset_ = block.offset;
}

bool Reader::pass_limit(std::size_t limit, std::string_view of_what) {
  if (limit_passed_.empty()) limit_passed_ = "over " + with_commas(limit) + " " + std::string(of_what);
  return false;
}

bool Reader::decode(const Block& block) {
  if (!header_) {
    if (block.kind == BlockKind::trace) header_ = parse_trace_header(block.payload, version());
    if (header_) sink_.begin(*header_);
    return header_.has_value();
  }
  const ByteCursor cursor(block.payload);
  switch (block.kind) {
    case BlockKind::events:
      return wants_any_ ? read_events<true>(block.payload) : read_events<false>(block.payload);
    case BlockKind::metadata: return read_metadata(block.payload);
    case BlockKind::stacks: return read_stacks(cursor, header_->pointer_size);
    case BlockKind::sequence_point: return read_sequence_point(cursor);
    case BlockKind::threads: return read_threads(cursor);
    case BlockKind::removed_threads: return read_removed_threads(cursor);
    case BlockKind::labels: return read_labels(cursor);
    case BlockKind::skipped: return false;
    default: return version() >= 6;  // Only version 6 expects kinds to be added.
  }
}

LONGPOLE_INLINE inline bool Reader::add_to_batch(const Row& row, const KnownType& known) {
  static constexpr StackSlice kNoStack;
  const StackSlice* found = stacks_.find(row.stack_id);
  const StackSlice& stack = found == nullptr ? kNoStack : *found;
  Event& event = batch_[batched_++];
  event.type = known.type;
  event.ticks = static_cast<Ticks>(row.ticks);
  event.thread = ThreadId{row.thread};
  event.activity = row.activity;
  event.related_activity = row.related_activity;
  event.stack = {addresses_.data() + stack.first, stack.size};
  event.payload = {row.payload.data(), row.payload.size()};
  event.stack_hash = stack.hash;
  if (version() >= 6) add_labels(row.labels_id, event);
  if (known.has_secrets) remove_secrets(event);
  if (batched_ == batch_.size()) pass_on_batch();
  return row.stack_id == 0 || found != nullptr;
}

void Reader::pass_on_batch() {
  if (batched_ > 0) sink_.on_events(std::span(batch_).first(std::exchange(batched_, 0)));
}

template <bool kPassesOn>
bool Reader::read_events(Bytes payload) {
  RowCursor rows(payload, version());
  const Row& row = rows.row();
  std::optional<Ticks> settled;
  bool is_whole = true;
  std::uint64_t events = 0;
  Ticks latest = latest_;
  while (rows.next()) {
    const std::uint32_t first = row.sequence;
    losses_.on_event(row.capture_thread, first, static_cast<Ticks>(row.ticks));
    do {
      const KnownType* known = known_types_.find(row.metadata_id);
      if (known == nullptr) [[unlikely]] {
        is_whole = false;
        continue;
      }
      const auto ticks = static_cast<Ticks>(row.ticks);
      ++events;
      if (ticks < earliest_) [[unlikely]]
        earliest_ = ticks;
      latest = std::max(latest, ticks);
      if (row.is_sorted) settled.emplace(ticks);
      if (kPassesOn && known->is_wanted && !add_to_batch(row, *known)) [[unlikely]]
        is_whole = false;
    } while (rows.next_in_run());
    pass_on_batch();
    if (row.sequence != first)
      losses_.on_run_end(row.capture_thread, row.sequence, static_cast<Ticks>(row.ticks));
  }
  events_ += events;
  latest_ = latest;
  if (settled) sink_.on_settled(*settled);
  return is_whole && rows.ok();
}

void Reader::add_labels(std::uint32_t labels_id, Event& event) const {
  if (const auto id = thread_ids_.find(index_of(event.thread)); id != thread_ids_.end())
    event.thread = ThreadId{id->second};
  if (const auto labels = labels_.find(labels_id); labels != labels_.end()) {
    event.activity = labels->second.activity;
    event.related_activity = labels->second.related_activity;
  }
}

void Reader::remove_secrets(Event& event) {
  const std::optional<std::vector<std::uint8_t>> safe = payload_without_secrets(*event.type, event.payload);
  if (!safe) return;
  sink_.on_secrets_removed(std::exchange(event.payload, *safe), *safe);
  pass_on_batch();  // While the safe payload lasts.
}

bool Reader::read_metadata(Bytes payload) {
  bool is_whole = true;
  if (version() >= 6) {
    ByteCursor cursor(payload);
    cursor.take(cursor.fixed<std::uint16_t>());
    while (!cursor.at_end()) is_whole = define(cursor.take(cursor.fixed<std::uint16_t>())) && is_whole;
    return is_whole && cursor.ok();
  }
  RowCursor rows(payload, version());
  while (rows.next()) is_whole = define(rows.row().payload) && is_whole;
  return is_whole && rows.ok();
}

bool Reader::define(Bytes record) {
  auto metadata = parse_metadata(record, version());
  if (!metadata) return false;
  if (known_types_.size() == kMaxTableRows) return pass_limit(kMaxTableRows, "descriptions of events");
  const EventType* type = types_.intern(std::move(metadata->type));
  if (type == nullptr) return pass_limit(TypeTable::kMaxTypes, "kinds of event, or 8 MiB to describe them");
  const bool is_wanted = sink_.wants(*type);
  known_types_.set(metadata->id, {type, is_wanted, may_hold_secrets(*type)});
  wants_any_ = wants_any_ || is_wanted;
  return true;
}

bool Reader::read_stacks(ByteCursor cursor, std::uint32_t pointer_size) {
  auto id = cursor.fixed<std::uint32_t>();
  for (auto count = cursor.fixed<std::uint32_t>(); count > 0; --count) {
    ByteCursor stack(cursor.take(cursor.fixed<std::uint32_t>()));
    const std::size_t size = stack.rest().size() / pointer_size;
    if (!cursor.ok()) return false;
    if (stacks_.size() == kMaxTableRows) return pass_limit(kMaxTableRows, "stacks between sequence points");
    if (addresses_.size() + size > kMaxAddresses)
      return pass_limit(kMaxAddresses, "frames between sequence points");
    const std::size_t first = addresses_.size();
    if (first + size > addresses_.capacity()) sink_.before_stacks_move();
    for (std::size_t frame = 0; frame < size; ++frame) {
      addresses_.push_back(pointer_size == 8 ? stack.fixed<Address>() : stack.fixed<std::uint32_t>());
    }
    stacks_.set(id++, {static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(size),
                       hash_of(std::span(addresses_).subspan(first))});
  }
  return cursor.ok();
}

bool Reader::read_sequence_point(ByteCursor cursor) {
  const bool is_compact = version() >= 6;
  const auto ticks = cursor.fixed<Ticks>();
  const std::uint32_t flags = is_compact ? cursor.fixed<std::uint32_t>() : 0;
  for (auto count = cursor.fixed<std::uint32_t>(); count > 0 && cursor.ok(); --count) {
    const std::uint64_t thread = is_compact ? cursor.varint() : cursor.fixed<std::uint64_t>();
    const auto sequence =
        is_compact ? static_cast<std::uint32_t>(cursor.varint()) : cursor.fixed<std::uint32_t>();
    if (cursor.ok()) losses_.on_checkpoint(thread, sequence, ticks);
  }
  losses_.on_all_checked(ticks);
  if (cursor.ok()) sink_.on_settled(ticks);
  sink_.before_stacks_move();
  stacks_.clear();
  addresses_.clear();
  labels_.clear();
  if ((flags & kForgetThreads) != 0) {
    thread_ids_.clear();
    losses_.forget_all();
  }
  if ((flags & kForgetMetadata) != 0) known_types_.clear();
  return cursor.ok();
}

bool Reader::read_threads(ByteCursor cursor) {
  while (!cursor.at_end()) {
    if (thread_ids_.size() == kMaxTableRows) return pass_limit(kMaxTableRows, "threads");
    ByteCursor row(cursor.take(cursor.fixed<std::uint16_t>()));
    const std::uint64_t index = row.varint();
    if (const auto id = find_thread_id(row)) thread_ids_[index] = *id;
  }
  return cursor.ok();
}

bool Reader::read_removed_threads(ByteCursor cursor) {
  while (!cursor.at_end()) {
    const std::uint64_t index = cursor.varint();
    const auto sequence = static_cast<std::uint32_t>(cursor.varint());
    if (!cursor.ok()) return false;
    losses_.on_checkpoint(index, sequence, latest_);
    losses_.forget(index);
    thread_ids_.erase(index);
  }
  return true;
}

bool Reader::read_labels(ByteCursor cursor) {
  auto id = cursor.fixed<std::uint32_t>();
  auto count = cursor.fixed<std::uint32_t>();
  Labels labels;
  while (count > 0) {
    if (labels_.size() == kMaxTableRows) return pass_limit(kMaxTableRows, "labels between sequence points");
    const std::uint8_t kind = cursor.byte();
    switch (static_cast<Label>(kind & ~kLastLabel)) {
      case Label::activity: labels.activity = cursor.fixed<Guid>(); break;
      case Label::related_activity: labels.related_activity = cursor.fixed<Guid>(); break;
      case Label::trace_id: cursor.take(16); break;
      case Label::span_id:
      case Label::keywords: cursor.take(8); break;
      case Label::text:
        skip_string(cursor);
        skip_string(cursor);
        break;
      case Label::number:
        skip_string(cursor);
        cursor.varint();
        break;
      case Label::opcode:
      case Label::level:
      case Label::version: cursor.byte(); break;
      default: return false;
    }
    if ((kind & kLastLabel) != 0) {
      labels_[id++] = std::exchange(labels, {});
      --count;
    }
  }
  return cursor.ok();
}

}  // namespace longpole::nettrace
