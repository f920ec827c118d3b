// Cuts a live Go trace into one ring piece per generation, and replays each for the triggers.
#pragma once

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "runtimes/connection.h"
#include "runtimes/go/order/sequencer.h"
#include "runtimes/go/wire/reader.h"

namespace longpole::go {

class GenerationCutter final : private go_trace::GenerationSink {
 public:
  explicit GenerationCutter(const ConnectionContext& context);

  void feed(Bytes chunk);
  // Only a proper end of the stream shows that its last generation is whole.
  void finish(bool ended_properly);
  // The capture has ended properly, and what is fed from now on is the next.
  void begin_next_capture();

  [[nodiscard]] const go_trace::Reader& reader() const { return *reader_; }
  [[nodiscard]] const std::vector<std::uint8_t>& header() const { return header_; }
  // The end of the last whole generation.
  [[nodiscard]] Nanos covered() const { return covered_; }
  // The time between the last two captures. It is returned once, as soon as it is known.
  std::optional<Nanos> take_gap() { return std::exchange(gap_, std::nullopt); }
  // The longest generation since the last call, with any gap before it. Zero if none has become whole.
  Nanos take_longest_generation() { return std::exchange(longest_generation_, 0); }
  // The next capture was not of the same process, and nothing of it was kept.
  [[nodiscard]] bool has_met_another_process() const { return has_met_another_process_; }
  // Zero until a generation is whole.
  [[nodiscard]] std::uint64_t first_number() const { return first_number_; }
  [[nodiscard]] std::uint64_t last_number() const { return last_number_; }

 private:
  void replay(const go_trace::Generation& generation) override;
  void restart() override;
  std::vector<std::unique_ptr<TracePass>> trigger_passes();
  void begin_capture();
  void store(std::uint64_t until_offset);

  ConnectionContext context_;
  StackTable stacks_;
  RequestCatalog catalog_;
  Warnings unheeded_;  // Discarded: the passes warn about answers, and give none here.
  Sequencer sequencer_;
  std::unique_ptr<go_trace::Reader> reader_;  // Of the current capture.

  std::vector<std::uint8_t> header_;
  // A generation is known to have ended only some bytes into the next, so the latest bytes wait here.
  std::vector<std::uint8_t> unsorted_;
  std::uint64_t stored_offset_ = 0;
  std::shared_ptr<Piece> open_;  // Null if this generation has outgrown the ring.
  Nanos covered_ = 0;
  Nanos longest_generation_ = 0;
  std::uint64_t first_number_ = 0;
  std::uint64_t last_number_ = 0;
  std::optional<Nanos> gap_;
  bool follows_gap_ = false;
  bool has_met_another_process_ = false;
};

// Makes a trace of pieces that follow one another.
void compose_trace(Bytes header, const Pieces& pieces, const ByteOutput& output);

}  // namespace longpole::go
