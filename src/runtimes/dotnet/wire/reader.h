// Turns the bytes of a nettrace stream, versions 4 to 6, into events in stream order. That is time order
// only within a thread: see Sorter.
#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtimes/dotnet/wire/event.h"
#include "runtimes/dotnet/wire/framer.h"
#include "runtimes/dotnet/wire/id_table.h"
#include "runtimes/dotnet/wire/loss_counter.h"
#include "runtimes/dotnet/wire/metadata.h"
#include "runtimes/dotnet/wire/row_cursor.h"

namespace longpole::nettrace {

class EventSink {
 public:
  EventSink() = default;
  EventSink(const EventSink&) = delete;
  EventSink& operator=(const EventSink&) = delete;
  virtual ~EventSink() = default;

  // Comes once, before any event.
  virtual void begin(const TraceHeader& header) = 0;
  // Events of other types are counted but not passed. The answer for a type must not change.
  [[nodiscard]] virtual bool wants(const EventType& /*type*/) const { return true; }
  virtual void on_event(const Event& event) = 0;
  // Some events in a row, with no loss between them.
  virtual void on_events(std::span<const Event> events) {
    for (const Event& event : events) on_event(event);
  }
  // Called before an event that held secrets. No sink is given that event with them.
  virtual void on_secrets_removed(Bytes /*original*/, Bytes /*safe*/) {}
  // The bytes between these offsets were passed over as damage. A long stretch comes in parts.
  virtual void on_skipped(std::uint64_t /*from*/, std::uint64_t /*until*/) {}
  // No event still to come is older than this.
  virtual void on_settled(Ticks /*ticks*/) {}
  // The stacks of the events so far stay where they are until this call returns, or the reader is gone.
  virtual void before_stacks_move() {}
};

class Reader {
 public:
  // Limits on the stacks, labels and threads held between two sequence points. Any more are left out.
  static constexpr std::size_t kMaxAddresses = 8 << 20;
  static constexpr std::size_t kMaxTableRows = 1 << 20;

  Reader(TypeTable& types, EventSink& sink, OnDamage on_damage = OnDamage::stop);

  void feed(Bytes chunk) { framer_.feed(chunk); }
  // Needed only where damage is skipped.
  void finish() { framer_.finish(); }

  [[nodiscard]] const std::optional<TraceHeader>& header() const { return header_; }
  [[nodiscard]] std::uint32_t version() const { return framer_.version(); }
  // The end mark has come. A stream that stops without one is cut short.
  [[nodiscard]] bool ended() const { return framer_.ended(); }
  // Whether more input would be ignored.
  [[nodiscard]] bool has_stopped() const { return framer_.has_stopped(); }
  // If not empty, the input so far ends in bytes that are not blocks.
  [[nodiscard]] const std::string& framing_error() const { return framer_.error(); }
  [[nodiscard]] const std::string& first_framing_error() const { return framer_.first_error(); }
  // The first limit that caused a block to be lost, or empty. Such blocks count as damaged too.
  [[nodiscard]] const std::string& limit_passed() const { return limit_passed_; }
  [[nodiscard]] std::uint64_t whole_bytes() const { return framer_.whole_bytes(); }
  [[nodiscard]] std::uint64_t events() const { return events_; }
  [[nodiscard]] std::uint64_t lost_events() const { return losses_.lost(); }
  [[nodiscard]] const std::vector<Gap>& gaps() const { return losses_.gaps(); }
  // Blocks that were read only in part, or that refer to what no block defined.
  [[nodiscard]] std::uint64_t damaged_blocks() const { return damaged_blocks_; }
  [[nodiscard]] std::uint64_t first_damage_offset() const { return first_damage_offset_; }
  // The times of the oldest and the newest event, if there is any.
  [[nodiscard]] Ticks earliest() const { return earliest_; }
  [[nodiscard]] Ticks latest() const { return latest_; }

 private:
  struct KnownType {
    const EventType* type = nullptr;
    bool is_wanted = false;
    bool has_secrets = false;
  };
  struct StackSlice {
    std::uint32_t first = 0;
    std::uint32_t size = 0;
    std::uint64_t hash = 0;
  };
  struct Labels {
    Guid activity{};
    Guid related_activity{};
  };

  void read(const Block& block);
  // Each returns false if the block is damaged.
  bool decode(const Block& block);
  template <bool kPassesOn>
  bool read_events(Bytes payload);
  bool add_to_batch(const Row& row, const KnownType& known);
  void add_labels(std::uint32_t labels_id, Event& event) const;
  void remove_secrets(Event& event);
  void pass_on_batch();
  bool read_metadata(Bytes payload);
  bool define(Bytes record);
  bool read_stacks(ByteCursor cursor, std::uint32_t pointer_size);
  bool read_sequence_point(ByteCursor cursor);
  bool read_threads(ByteCursor cursor);
  bool read_removed_threads(ByteCursor cursor);
  bool read_labels(ByteCursor cursor);
  bool pass_limit(std::size_t limit, std::string_view of_what);

  TypeTable& types_;
  EventSink& sink_;
  Framer framer_;
  std::optional<TraceHeader> header_;
  IdTable<KnownType> known_types_;
  // Until a type that the sink wants is described, rows are only counted. A file describes its rundown last.
  bool wants_any_ = false;
  IdTable<StackSlice> stacks_;
  std::vector<Address> addresses_;
  boost::unordered_flat_map<std::uint32_t, Labels> labels_;
  boost::unordered_flat_map<std::uint64_t, std::uint64_t> thread_ids_;
  LossCounter losses_;
  std::array<Event, 32> batch_;  // A call for each event would cost as much as decoding it.
  std::size_t batched_ = 0;
  std::uint64_t events_ = 0;
  std::uint64_t damaged_blocks_ = 0;
  std::uint64_t first_damage_offset_ = 0;
  std::string limit_passed_;
  Ticks earliest_ = std::numeric_limits<Ticks>::max();
  Ticks latest_ = std::numeric_limits<Ticks>::min();
};

}  // namespace longpole::nettrace
