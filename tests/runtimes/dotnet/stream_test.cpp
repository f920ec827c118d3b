#include <fmt/format.h>
#include <gmock/gmock.h>

#include "base/id.h"
#include "base/utf16.h"
#include "runtimes/dotnet/wire/diagnostic_event.h"
#include "runtimes/dotnet/wire/in_order.h"
#include "runtimes/dotnet/wire/payload.h"
#include "runtimes/dotnet/wire/reader.h"
#include "runtimes/dotnet/wire/sorter.h"
#include "runtimes/dotnet/wire/writer.h"
#include "support/corpus.h"

namespace longpole::nettrace {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Reads a stream, and sums up each event in a number.
struct Digest : EventSink {
  Digest(std::string_view stream, std::size_t chunk_size, bool with_copy = false) : rewrites(with_copy) {
    for (std::size_t at = 0; at < stream.size(); at += chunk_size)
      reader.feed(as_bytes(stream.substr(at, chunk_size)));
    sorter.release_all();
    if (writer) writer->finish();
  }

  void begin(const TraceHeader& header) override {
    if (rewrites) writer.emplace(header, [this](Bytes bytes) { rewritten += as_text(bytes); });
  }
  void on_event(const Event& event) override { sorter.add(event); }
  void on_settled(Ticks ticks) override { sorter.release_through(ticks); }
  void on_sorted(const Event& event) {
    const std::hash<std::string_view> hash;
    events.push_back(scramble(hash(event.type->provider) + event.type->id) ^ scramble(event.ticks) ^
                     scramble(index_of(event.thread) + 1) ^ hash_of(event.stack) ^
                     hash(as_text(event.payload)) ^ hash(as_text(event.activity)) ^
                     scramble(hash(as_text(event.related_activity))));
    is_in_order = is_in_order && event.ticks >= std::exchange(last_ticks, event.ticks);
    if (writer) writer->write(event);
  }

  bool rewrites;
  TypeTable types;
  Reader reader{types, *this};
  Sorter sorter{[this](const Event& event) { on_sorted(event); }};
  std::optional<Writer> writer;
  std::string rewritten;
  std::vector<std::uint64_t> events;
  Ticks last_ticks = 0;
  bool is_in_order = true;
};

using NettraceStreams = CorpusTest;

TEST_F(NettraceStreams, ComeOutInOrderWhateverTheChunkSize) {
  const int files = for_each_file("nettrace", [](const std::string& path, const JsonValue& figures) {
    const std::string stream = read_file(path);
    const Digest whole(stream, stream.size());
    EXPECT_EQ(whole.events.size(), figures["events_total"].GetUint());
    EXPECT_TRUE(whole.is_in_order);
    EXPECT_EQ(Digest(stream, stream.size() < 10'000 ? 1 : 509).events, whole.events);
  });
  EXPECT_GE(files, 9);
}

TEST_F(NettraceStreams, SurviveBeingWrittenAgain) {
  for_each_file("nettrace", [](const std::string& path, const JsonValue& /*figures*/) {
    const Digest original(read_file(path), 1 << 16, true);
    const Digest copy(original.rewritten, 1 << 16);
    EXPECT_EQ(copy.events, original.events);
    EXPECT_TRUE(copy.reader.ended());
    EXPECT_EQ(copy.reader.lost_events() + copy.reader.damaged_blocks(), 0);
    EXPECT_EQ(copy.reader.header()->start, original.reader.header()->start);
  });
}

TEST_F(NettraceStreams, CutAnywhereGiveTheirWholeBlocks) {
  for (const char* name : {"dotnet/synthetic-v6.nettrace", "dotnet/perfview-net6-checkpoints.nettrace"}) {
    const std::string stream = read_file(path_of(name));
    std::size_t most = 0;
    for (std::size_t size = 1; size < stream.size(); size += 3) {
      const Digest cut(stream.substr(0, size), size);
      ASSERT_FALSE(cut.reader.ended());
      ASSERT_EQ(cut.reader.framing_error(), "");
      ASSERT_GE(cut.events.size(), std::exchange(most, cut.events.size()));
    }
    EXPECT_EQ(most, Digest(stream, 100).events.size());
  }
}

TEST(NettraceFramer, RefusesANewerVersionByNumber) {
  const ByteWriter stream =
      ByteWriter().append(as_bytes(kMagic)).fixed<std::array<std::uint32_t, 3>>({0, 7, 0});
  EXPECT_THAT(Digest(as_text(stream.bytes()), 1).reader.framing_error(), HasSubstr("version 7"));
}

TEST(NettraceRows, UncompressedOnesArePaddedToFourBytes) {
  ByteWriter block;
  block.fixed<std::uint16_t>(20).fixed<std::uint16_t>(0).fixed<Guid>({});
  for (const std::uint32_t sequence : {1, 2}) {
    block.fixed<std::array<std::uint32_t, 3>>({0, 0x80000005, sequence})
        .fixed<std::array<std::uint64_t, 2>>({11, 12});
    block.fixed<std::array<std::uint32_t, 2>>({0, 9}).fixed<std::uint64_t>(1234).fixed<Guid>({}).fixed<Guid>(
        {});
    block.fixed<std::uint32_t>(3).append(as_bytes("abc?"));
  }
  RowCursor rows(block.bytes(), 4);
  ASSERT_TRUE(rows.next() && rows.next());
  const Row& row = rows.row();
  EXPECT_EQ(fmt::format("{} {} {} {} {} {} {}", row.metadata_id, row.is_sorted, row.sequence, row.thread,
                        row.stack_id, row.ticks, as_text(row.payload)),
            "5 true 2 11 9 1234 abc");
  EXPECT_FALSE(rows.next());
  EXPECT_TRUE(rows.ok());
}

// Each row in words, then whether the block was whole.
std::vector<std::string> rows_of(Bytes block, std::uint32_t version, bool is_quick, int& quick_rows) {
  std::vector<std::string> all;
  RowCursor rows(block, version);
  for (bool was_quick = false; (was_quick = is_quick && !all.empty() && rows.next_in_run()) || rows.next();) {
    const Row& row = rows.row();
    quick_rows += was_quick ? 1 : 0;
    all.push_back(fmt::format("{} {} {} {} {} {} {} {} {} {} {}", row.metadata_id, row.sequence,
                              row.capture_thread, row.thread, row.stack_id, row.labels_id, row.ticks,
                              row.is_sorted, as_text(row.activity), as_text(row.related_activity),
                              as_text(row.payload)));
  }
  all.emplace_back(rows.ok() ? "whole" : "damaged");
  return all;
}

TEST(NettraceRows, TheQuickWayReadsAnyBytesAsTheCheckedWayDoes) {
  int quick_rows = 0;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    ByteWriter block;
    block.fixed<std::uint16_t>(4).fixed<std::uint16_t>(kCompressedRows);
    for (std::uint64_t at = 0; at < 400; ++at) {
      const std::uint64_t bits = scramble(seed << 16 | at);
      const bool is_in_long_number = at % 50 < seed % 12;
      block.fixed<std::uint8_t>(
          static_cast<std::uint8_t>(is_in_long_number ? bits | 0x80 : bits & (bits >> 8)));
    }
    const std::uint32_t version = seed % 2 == 0 ? 4 : 6;
    ASSERT_EQ(rows_of(block.bytes(), version, true, quick_rows),
              rows_of(block.bytes(), version, false, quick_rows));
  }
  EXPECT_GT(quick_rows, 200);
}

TEST(NettraceIds, MayBeFarApartAndDefinedAgain) {
  IdTable<int> table;
  table.set(300, 1);
  table.set(4'000'000'000, 2);
  table.set(200, 3);
  table.set(301, 4);
  EXPECT_EQ(*table.find(300), 1);
  table.set(300, 5);
  EXPECT_EQ(*table.find(300), 5);
  EXPECT_EQ(*table.find(4'000'000'000), 2);
  EXPECT_EQ(table.find(199), nullptr);
  EXPECT_EQ(table.size(), 4);
  table.clear();
  EXPECT_EQ(table.find(300), nullptr);
}

TEST(NettraceLosses, ShowAsGapsOrOnlyAtASequencePoint) {
  LossCounter losses;
  losses.on_event(1, 1, 10);
  losses.on_event(1, 5, 20);
  EXPECT_EQ(losses.lost(), 3);
  losses.on_checkpoint(1, 7, 30);
  losses.on_checkpoint(2, 10, 40);
  losses.on_event(1, 8, 50);
  EXPECT_EQ(losses.lost(), 15);
  losses.on_checkpoint(1, 2, 60);  // Only a lower bound.
  losses.on_event(2, 1, 70);       // A new thread with the old id.
  EXPECT_EQ(losses.lost(), 15);
}

TEST(NettraceLosses, AGapRunsFromItsThreadsLastSignOfLife) {
  LossCounter losses;
  losses.on_event(1, 1, 10);
  losses.on_event(2, 1, 20);
  losses.on_event(1, 5, 30);
  losses.on_checkpoint(2, 1, 40);
  losses.on_checkpoint(2, 3, 50);
  ASSERT_EQ(losses.gaps().size(), 2);
  EXPECT_EQ(std::pair(losses.gaps()[0].from, losses.gaps()[0].until), (std::pair<Ticks, Ticks>(10, 30)));
  EXPECT_EQ(std::pair(losses.gaps()[1].from, losses.gaps()[1].until), (std::pair<Ticks, Ticks>(40, 50)));
}

TEST(NettraceSorter, HoldsNoMoreThanItsLimit) {
  std::size_t released = 0;
  Sorter sorter([&](const Event& /*event*/) { ++released; }, 10'000);
  const std::vector<std::uint8_t> payload(1000);
  for (Ticks ticks = 0; ticks < 100; ++ticks) sorter.add({.ticks = ticks, .payload = payload});
  EXPECT_GE(released, 90);
  EXPECT_FALSE(sorter.misordered());
  sorter.add({.ticks = 50});
  EXPECT_TRUE(sorter.misordered());
}

TEST(NettraceSorter, KeepsPayloadsOfEverySizeAndTheOrderOfEqualTimes) {
  constexpr std::string_view kText = "abcdefghijklmnopqrstuvwxyz0123456789";
  std::vector<std::pair<Ticks, std::string>> added;
  std::vector<std::pair<Ticks, std::string>> released;
  Sorter sorter([&](const Event& event) { released.emplace_back(event.ticks, as_text(event.payload)); });
  for (std::size_t index = 0; index < 500; ++index) {
    const auto settled = static_cast<Ticks>(index / 10);
    added.emplace_back(settled + 1 + scramble(index) % 5, kText.substr(0, index % kText.size()));
    sorter.add({.ticks = added.back().first, .payload = as_bytes(added.back().second)});
    sorter.release_through(settled);
  }
  sorter.release_all();
  std::ranges::stable_sort(added, {}, [](const auto& each) { return each.first; });
  EXPECT_EQ(released, added);
}

struct StackList final : dotnet::EventPass {
  void begin(const TraceHeader& /*header*/) override {}
  [[nodiscard]] bool wants(const EventType& /*type*/) const override { return true; }
  void on_event(const Event& event) override { stacks.emplace_back(event.stack.begin(), event.stack.end()); }

  std::vector<std::vector<Address>> stacks;
};

// A block of version 6.
void add_block(ByteWriter& stream, BlockKind kind, const ByteWriter& payload) {
  stream.fixed<std::uint32_t>(static_cast<std::uint32_t>(index_of(kind) << 24 | payload.size()))
      .append(payload.bytes());
}

// No row says that it is sorted, and the sequence points are dated early, so every event is held to the end.
TEST(NettraceOrder, HeldEventsKeepTheirStacksWhenTheReadersAreReplacedOrMoved) {
  ByteWriter stream;
  stream.append(as_bytes(kMagic)).fixed<std::array<std::uint32_t, 3>>({0, 6, 0});
  add_block(stream, BlockKind::trace,
            ByteWriter()
                .fixed<Guid>({})
                .fixed<Ticks>(0)
                .fixed<Ticks>(kSecond)
                .fixed<std::uint32_t>(8)
                .fixed<std::uint32_t>(0));
  // Type 1, of provider "P": event 1, with no name, fields or options.
  const auto record = std::to_array<std::uint8_t>({1, 1, 'P', 1, 0, 0, 0, 0, 0});
  add_block(stream, BlockKind::metadata,
            ByteWriter().fixed<std::uint16_t>(0).fixed<std::uint16_t>(record.size()).append(record));
  std::vector<std::vector<Address>> stacks;
  for (std::uint32_t index = 0; index < 12; ++index) {
    const std::uint32_t id = 1 + index % 4;
    ByteWriter definition;
    definition.fixed<std::array<std::uint32_t, 3>>({id, 1, 8 * id});
    for (const Address address : stacks.emplace_back(id, 100 + index)) definition.fixed<Address>(address);
    add_block(stream, BlockKind::stacks, definition);
    ByteWriter rows;
    rows.fixed<std::uint16_t>(4).fixed<std::uint16_t>(kCompressedRows);
    add_block(stream, BlockKind::events,
              rows.fixed<std::uint8_t>(kHasMetadataId | kHasStackId).varint(1).varint(id).varint(1 + index));
    if (id == 4) add_block(stream, BlockKind::sequence_point, ByteWriter().fixed<Guid>({}));
  }

  TypeTable types;
  StackList pass;
  dotnet::InOrder in_order(types, std::array<dotnet::EventPass*, 1>{&pass});
  in_order.reader().feed(stream.bytes());
  EXPECT_THAT(pass.stacks, testing::IsEmpty());
  EXPECT_TRUE(in_order.finish());
  EXPECT_EQ(pass.stacks, stacks);
}

TEST(NettraceDiagnostics, GiveTheirWholeFieldsInAnyAlphabet) {
  dotnet::DiagnosticEvent event;
  for (const std::string_view path : {"/orders", "/größe", "/注文/😀"}) {
    ByteWriter payload;
    for (const char* text : {"Some.Source", "Some.Event"}) write_utf16(payload, text);
    payload.fixed<std::uint16_t>(2);
    for (const std::string_view text : std::to_array<std::string_view>({"Path", path, "Empty", ""}))
      write_utf16(payload, text);

    event.read(payload.bytes());
    EXPECT_EQ(event.name, "Some.Event");
    EXPECT_EQ(event["Path"], path);
    EXPECT_NE(event.find("Empty"), nullptr);
    EXPECT_EQ(as_text(event.payload().bytes()), as_text(payload.bytes()));

    event.read(payload.bytes().first(payload.size() - 1));
    EXPECT_EQ(event["Path"], path);
    EXPECT_EQ(event.find("Empty"), nullptr);
  }
}

TEST(NettraceText, EndsAtItsTerminatorWhereverThatAndAnyWideLetterAre) {
  for (std::size_t size = 0; size < 40; ++size) {
    for (std::size_t wide = 0; wide <= size; ++wide) {
      // U+0100 has a zero byte, and looks like ASCII if only its low byte is checked.
      const std::string text =
          wide == size ? std::string(size, 'a') : std::string(size, 'a').replace(wide, 1, "Ā");
      ByteWriter payload;
      write_utf16(payload, text);
      write_utf16(payload, "next");
      ByteCursor cursor(payload.bytes());
      ASSERT_EQ(read_utf16(cursor), text);
      ASSERT_EQ(read_utf16(cursor), "next");
    }
  }
}

TEST(NettracePayload, GivesTheFieldsBeforeACut) {
  const std::vector<Field> fields{{"point", FieldKind::object, {{"x", FieldKind::int16}}},
                                  {"list", FieldKind::array, {{"", FieldKind::varint}}},
                                  {"cut", FieldKind::uint64}};
  std::vector<std::string> spelled;
  for (const FieldValue& field :
       read_payload(fields, std::to_array<std::uint8_t>({0xfe, 0xff, 2, 0, 3, 4, 9}))) {
    std::visit([&](const auto& value) { spelled.push_back(fmt::format("{}={}", field.name, value)); },
               field.value);
  }
  EXPECT_THAT(spelled, ElementsAre("point.x=-2", "list=[-2, 2]"));
}

TEST(NettracePayload, ADateHasEightBytesAndASmallBooleanOne) {
  const std::vector<Field> fields{
      {"at", FieldKind::date_time}, {"ok", FieldKind::boolean8}, {"n", FieldKind::int16}};
  ByteWriter payload;
  payload.fixed<std::int64_t>(116'444'736'010'000'000).fixed<std::uint8_t>(1).fixed<std::int16_t>(7);
  const std::vector<FieldValue> values = read_payload(fields, payload.bytes());
  ASSERT_EQ(values.size(), 3U);
  EXPECT_THAT(std::get<std::string>(values[0].value), testing::StartsWith("1970-01-01T00:00:01"));
  EXPECT_EQ(std::get<std::string>(values[1].value), "true");
  EXPECT_EQ(std::get<std::int64_t>(values[2].value), 7);
}

}  // namespace
}  // namespace longpole::nettrace
