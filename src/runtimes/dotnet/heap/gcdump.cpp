#include "runtimes/dotnet/heap/gcdump.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "recording/whole_input.h"
#include "runtimes/dotnet/heap/graph_size.h"
#include "runtimes/dotnet/heap/heap_types.h"

namespace longpole::dotnet {
namespace {

constexpr std::string_view kDumpType = "GCHeapDump";
constexpr std::string_view kGraphType = "Graphs.MemoryGraph";
constexpr std::size_t kLongestHeader = 128;
// dotnet-gcdump stops reading the heap at this many nodes.
constexpr std::size_t kMostNodesDumped = 10'000'000;
// The heap walk leaves out constant strings and types, which other objects refer to. Beyond these, objects
// that are referred to and missing were lost.
constexpr std::size_t kMostConstants = 50'000;

// The format's own offsets end at 2 GiB. A usual object takes a quarter as much in the file as in memory.
constexpr WholeInput::Kind kGcdumpFile{"a .gcdump", std::uint64_t{2} << 30,
                                       [](std::uint64_t size) { return 4 * size; }};

class GcdumpParser {
 public:
  GcdumpParser(Bytes bytes, const std::string& name)
      : cursor_(bytes), file_bytes_(bytes.size()), name_(name) {}

  HeapGraph parse() {
    const std::size_t header = as_text(cursor_.rest()).substr(0, kLongestHeader).find(kGraphType);
    check(header != std::string_view::npos, "it has no graph where one should start");
    cursor_.take(header + kGraphType.size() + 1);
    const auto total = cursor_.fixed<std::uint64_t>();
    graph_.root = cursor_.fixed<std::uint32_t>();
    const ByteCursor at_types = cursor_;
    std::uint64_t type_bytes = 0;
    for_each_type(cursor_, [&](std::string_view name, std::int32_t /*size*/, std::string_view /*module*/) {
      type_bytes += HeapTypes::bytes_for(name);
    });
    const Bytes offsets = cursor_.take(std::uint64_t{4} * cursor_.fixed<std::uint32_t>());
    const Bytes blob = cursor_.take(cursor_.fixed<std::uint32_t>());
    cursor_.take(std::uint64_t{8} * cursor_.fixed<std::uint32_t>());
    check(cursor_.ok(), "it is cut short");
    check(graph_.root < offsets.size() / 4, "its root is not one of its nodes");
    make_room(offsets, blob, type_bytes);
    read_types(at_types);
    read_nodes(offsets, blob, total);
    read_thinning();
    graph_.types = types_.take();
    return std::move(graph_);
  }

 private:
  struct StoredType {
    std::uint32_t index = 0;
    std::int32_t usual_size = 0;
    bool is_undefined = false;
  };

  void check(bool holds, std::string_view otherwise) const {
    if (!holds)
      throw Error(fmt::format("{} is a damaged .gcdump: {}", name_, otherwise),
                  "Copy it again, as binary, or take another: longpole memory PID --holders");
  }

  // Its length counts UTF-16 units, and each of those is encoded as UTF-8. A negative length means none.
  static std::string_view read_text(ByteCursor& cursor) {
    const std::string_view rest =
        as_text(cursor.rest()).substr(std::min<std::size_t>(4, cursor.rest().size()));
    std::size_t size = 0;
    for (auto units = cursor.fixed<std::int32_t>(); units > 0 && size <= rest.size(); --units) {
      const auto lead = size < rest.size() ? static_cast<std::uint8_t>(rest[size]) : 0;
      size += lead < 0xc0 ? 1 : lead < 0xe0 ? 2 : 3;
    }
    return as_text(cursor.take(size));
  }

  template <class Visit>
  static void for_each_type(ByteCursor& cursor, Visit visit) {
    for (auto count = cursor.fixed<std::uint32_t>(); count > 0 && cursor.ok(); --count) {
      const std::string_view name = read_text(cursor);
      const auto size = cursor.fixed<std::int32_t>();
      visit(name, size, read_text(cursor));
    }
  }

  void read_types(ByteCursor cursor) {
    for_each_type(cursor, [this](std::string_view name, std::int32_t size, std::string_view module) {
      stored_.push_back({types_.intern(name, module), size, name == "UNDEFINED"});
    });
  }

  // Seven bits a byte, the most significant first, with a sign.
  static std::int64_t read_compressed(ByteCursor& cursor) {
    std::uint8_t byte = cursor.byte();
    std::int64_t value = (byte & 0x3f) - (byte & 0x40);
    for (int more = 0; (byte & 0x80) != 0 && more < 4; ++more) {
      byte = cursor.byte();
      value = value * 128 + (byte & 0x7f);
    }
    return value;
  }

  [[nodiscard]] std::uint64_t count_references(Bytes offsets, Bytes blob) const {
    std::uint64_t references = 0;
    for (ByteCursor places(offsets); !places.at_end();) {
      ByteCursor record(blob, places.fixed<std::uint32_t>());
      if (read_compressed(record) % 2 == 1) read_compressed(record);
      references += std::max<std::int64_t>(read_compressed(record), 0);
      // Each reference has a byte of its own, unless damage makes objects share their records.
      check(references <= blob.size(), "an object's references run past its end");
    }
    return references;
  }

  void make_room(Bytes offsets, Bytes blob, std::uint64_t type_bytes) {
    GraphSize size{.objects = offsets.size() / 4, .other_bytes = type_bytes};
    if (size.objects <= HeapGraph::kMaxNodes) size.references = count_references(offsets, blob);
    // The file is freed before the holders are found, which takes over half of the memory.
    size.other_bytes += file_bytes_ - std::min(file_bytes_, size.bytes_needed() / 2);
    MemoryRoom room(file_bytes_);
    size.check(room, name_);
    graph_.type_of.reserve(size.objects);
    graph_.size_of.reserve(size.objects);
    graph_.first_edge.reserve(size.objects + 1);
    graph_.edges.reserve(size.references);
  }

  void read_nodes(Bytes offsets, Bytes blob, std::uint64_t stated_total) {
    const auto nodes = static_cast<std::int64_t>(offsets.size() / 4);
    graph_.first_edge.push_back(0);
    std::uint64_t total = 0;
    std::size_t undefined = 0;
    ByteCursor places(offsets);
    for (std::int64_t node = 0; node < nodes; ++node) {
      ByteCursor record(blob, places.fixed<std::uint32_t>());
      const std::int64_t type = read_compressed(record);
      check(type >= 0 && type / 2 < std::ssize(stored_), "an object has a type that it does not list");
      const StoredType& stored = stored_[static_cast<std::size_t>(type / 2)];
      const std::int64_t size = type % 2 == 1 ? read_compressed(record) : stored.usual_size;
      for (std::int64_t count = read_compressed(record); count > 0 && record.ok(); --count) {
        const std::int64_t target = node + read_compressed(record);
        check(target >= 0 && target < nodes, "an object refers to one that it does not list");
        graph_.edges.push_back(static_cast<HeapGraph::Node>(target));
      }
      check(record.ok(), "an object's references run past its end");
      graph_.type_of.push_back(stored.index);
      total += graph_.size_of.emplace_back(std::max<std::int64_t>(size, 0));
      graph_.first_edge.push_back(static_cast<std::uint32_t>(graph_.edges.size()));
      undefined += stored.is_undefined ? 1 : 0;
    }
    check(total == stated_total, "its objects do not add up to the size that it states");
    if (undefined > std::min(kMostConstants, graph_.nodes() / 3))
      graph_.why_partial = counted(undefined, "object") + " that others refer to are missing";
    if (graph_.nodes() >= kMostNodesDumped && undefined > 0)
      graph_.why_partial = "dotnet-gcdump stops at 10 million objects";
  }

  void read_thinning() {
    cursor_.take(4);  // Twice whether pointers have 64 bits, and two tags.
    const auto factor = cursor_.fixed<float>();
    if (factor > 1.01F) graph_.why_partial = fmt::format("PerfView kept about one object in {:.3g}", factor);
  }

  ByteCursor cursor_;
  std::uint64_t file_bytes_;
  const std::string& name_;
  HeapTypes types_;
  std::vector<StoredType> stored_;
  HeapGraph graph_;
};

}  // namespace

bool is_gcdump(Bytes start) {
  const std::string_view header = as_text(start).substr(0, kLongestHeader);
  return contains(header, "!FastSerialization") && contains(header, kDumpType);
}

HeapGraph read_gcdump(Input& input) {
  return GcdumpParser(WholeInput(input, kGcdumpFile).bytes(), input.name()).parse();
}

}  // namespace longpole::dotnet
