// Writes events, from any number of sessions of one process, as one version 4 stream. Each session numbers
// its own types and stacks, so everything is encoded afresh.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <functional>
#include <vector>

#include "base/byte_writer.h"
#include "runtimes/dotnet/wire/event.h"
#include "runtimes/dotnet/wire/framer.h"
#include "runtimes/dotnet/wire/row_cursor.h"

namespace longpole::nettrace {

class Writer {
 public:
  // `output` gets whole blocks, so a stream cut between two calls is readable.
  Writer(const TraceHeader& header, std::function<void(Bytes)> output);

  // All types must come from one TypeTable. An event older than the previous one is given that one's time.
  void write(const Event& event);
  // Leaves a gap in the sequence numbers, which is how every reader learns of a loss.
  void note_lost(std::uint64_t events) { sequence_ += static_cast<std::uint32_t>(events); }
  // Sends what is held, which otherwise waits for a block to fill.
  void flush();
  void finish();

 private:
  void describe(const EventType& type);
  std::uint32_t intern_stack(const Event& event);
  void write_row(const Row& row);

  void write_sequence_point();
  void write_rows(BlockKind kind, Bytes rows);
  // Its payload comes in one part or two.
  void write_object(BlockKind kind, Bytes payload, Bytes more = {});

  TraceHeader header_;
  std::function<void(Bytes)> output_;
  std::uint64_t offset_ = 0;
  std::vector<bool> is_described_;
  boost::unordered_flat_map<std::uint64_t, std::uint32_t> stack_ids_;  // By hash.
  std::uint32_t stacks_flushed_ = 0;
  ByteWriter metadata_rows_;
  ByteWriter stack_rows_;
  std::vector<std::uint8_t> event_rows_;  // With room to spare.
  std::size_t event_bytes_ = 0;
  std::vector<std::uint8_t> object_;
  Row previous_;
  Ticks block_start_ = 0;
  Ticks now_;
  std::uint32_t sequence_ = 0;
  int blocks_since_sequence_point_ = 0;
};

}  // namespace longpole::nettrace
