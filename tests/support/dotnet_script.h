// Writes a small .NET trace, event by event, as a runtime would.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/byte_writer.h"
#include "runtimes/dotnet/wire/marks.h"
#include "runtimes/dotnet/wire/metadata.h"
#include "runtimes/dotnet/wire/writer.h"
#include "support/parsed_json.h"

namespace longpole {

// Each event comes a microsecond after the last. Methods are 0x100 bytes long.
class DotnetScript {
 public:
  using Address = nettrace::Address;
  using Stack = std::vector<Address>;
  struct Range {
    Address start = 0;
    std::uint64_t length = 0;
    Address moved_to = 0;
  };
  struct Gc {
    std::uint32_t generation = 0;
    std::uint32_t reason = 0;
    std::uint64_t heap_bytes = 1'000'000;
    std::uint64_t young_bytes = 0;  // Found in generation 0.
    std::map<std::uint8_t, Range> generations;
    std::vector<Range> survivors;
    std::uint64_t finalizable = 0;  // Objects that it queues for their finalizers.
  };

  DotnetScript();

  void wait(Nanos time) { now_ += time; }
  void lose(std::uint64_t events) { writer_.note_lost(events); }

  // `name` is "Type::Method".
  void load(Address start, const std::string& name) { method(143, start, name, false); }
  void unload(Address start, const std::string& name) { method(144, start, name, false); }
  void rundown(const std::map<Address, std::string>& methods);

  void allocate(const Stack& stack, std::uint64_t bytes, Address address = 0, const std::string& type = "T");
  void sample(const Stack& stack, std::uint64_t object_size);
  void sampling_scale(double scale);
  void begin_burst() { mark(dotnet::MarkKind::burst_begin, {}); }
  void end_burst(Nanos length) {
    mark(dotnet::MarkKind::burst_end, ByteWriter().fixed<Nanos>(length).fixed<bool>(true));
  }
  // Any other event of the runtime's.
  void event(std::uint32_t id, const ByteWriter& payload, const Stack& stack = {}, bool is_rundown = false);

  // A whole blocking collection.
  void collect(const Stack& stack, const Gc& gc);
  // The parts of one, for other sequences.
  void suspend(std::uint32_t reason = 1);
  void trigger(const Stack& stack);
  std::uint32_t start(const Gc& gc, bool is_background = false);
  void end(std::uint32_t number, const Gc& gc);
  void restart();

  // Ends the trace.
  std::string bytes();
  // What `memory --json` makes of it.
  checked_json::Document memory(std::vector<std::string> flags = {});

 private:
  void method(std::uint32_t id, Address start, const std::string& name, bool is_rundown);
  void list_generations(const Gc& gc);
  void mark(dotnet::MarkKind kind, const ByteWriter& payload);

  std::string bytes_;
  nettrace::TypeTable types_;
  nettrace::Writer writer_;
  Nanos now_ = 0;
  std::uint32_t collections_ = 0;
};

// "function=value" for each row of a list in the JSON, in order.
std::vector<std::string> rows_of(const JsonValue& list, const char* field);
std::vector<std::string> warning_codes(const JsonValue& answer);

}  // namespace longpole
