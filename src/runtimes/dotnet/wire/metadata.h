// The records that describe each type of event.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <unordered_map>

#include "base/byte_writer.h"
#include "runtimes/dotnet/wire/event.h"

namespace longpole::nettrace {

struct Metadata {
  std::uint32_t id = 0;  // The id by which this stream's events refer to the type.
  EventType type;
};

// A field list that cannot be understood is left empty: the events still count.
std::optional<Metadata> parse_metadata(Bytes record, std::uint32_t version);

// Writes the record in the format of version 4.
void write_metadata(ByteWriter& out, std::uint32_t id, const EventType& type);

// Event types, each held once however many streams describe it. They keep their addresses, and outlive
// the readers that add them.
class TypeTable {
 public:
  static constexpr std::size_t kMaxTypes = 65'536;
  static constexpr std::size_t kMaxBytes = 8 << 20;

  // Null if the table is full.
  const EventType* intern(EventType type);

 private:
  std::deque<EventType> types_;
  std::unordered_map<std::string, const EventType*> by_description_;
  std::size_t bytes_ = 0;
};

}  // namespace longpole::nettrace
