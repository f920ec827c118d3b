// Encodes one generation of a Go trace.
#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "base/bytes.h"
#include "runtimes/go/wire/event_types.h"

namespace longpole::go_trace {

class BatchWriter {
 public:
  using Buffer = std::vector<std::uint8_t>;

  explicit BatchWriter(std::uint64_t generation) : generation_(generation) {}

  // The batch is written after the events that its thread has been given so far.
  void add_batch(std::uint64_t thread, std::uint64_t ticks, Bytes payload) {
    if (const auto open = open_.extract(thread)) write(thread, open.mapped().start, open.mapped().payload);
    write(thread, ticks, payload);
  }

  // A thread's events must come in time order.
  void add_event(std::uint64_t thread, std::uint64_t ticks, Type type, const Arguments& arguments) {
    OpenBatch& batch = open_[thread];
    if (batch.payload.size() > kFullPayload) write(thread, batch.start, std::exchange(batch.payload, {}));
    if (batch.payload.empty()) batch.start = batch.latest = ticks;
    append(batch.payload, type);
    append(batch.payload, ticks - std::exchange(batch.latest, ticks));
    for (std::size_t i = 0; i < spec_of(type).argument_count; ++i) append(batch.payload, arguments.at(i));
  }

  void add_string(std::uint64_t ticks, std::uint64_t id, std::string_view text) {
    Buffer table;
    append(table, Type::Strings);
    append(table, Type::String);
    append(table, id);
    append(table, text.size());
    table.insert(table.end(), text.begin(), text.end());
    add_batch(kNoThread, ticks, table);
  }

  Buffer finish(bool with_end_marker) {
    for (const auto& [thread, batch] : std::exchange(open_, {})) write(thread, batch.start, batch.payload);
    if (with_end_marker) append(out_, Type::EndOfGeneration);
    return std::move(out_);
  }

 private:
  // Readers take 64 KiB at most.
  static constexpr std::size_t kFullPayload = 65'000;

  struct OpenBatch {
    std::uint64_t start = 0;
    std::uint64_t latest = 0;
    Buffer payload;
  };

  static void append(Buffer& to, Type type) { to.push_back(static_cast<std::uint8_t>(type)); }

  static void append(Buffer& to, std::uint64_t number, std::size_t least_size = 1) {
    for (std::size_t size = 1; number >= 0x80 || size < least_size; ++size, number >>= 7)
      to.push_back(static_cast<std::uint8_t>(number | 0x80));
    to.push_back(static_cast<std::uint8_t>(number));
  }

  void write(std::uint64_t thread, std::uint64_t ticks, Bytes payload) {
    append(out_, Type::EventBatch);
    for (const std::uint64_t number : {generation_, thread, ticks}) append(out_, number);
    // Padded as the runtime pads it, since that is how a batch is found again after damage.
    append(out_, payload.size(), kMaxVarintSize);
    out_.insert(out_.end(), payload.begin(), payload.end());
  }

  std::uint64_t generation_;
  std::map<std::uint64_t, OpenBatch> open_;
  Buffer out_;
};

}  // namespace longpole::go_trace
