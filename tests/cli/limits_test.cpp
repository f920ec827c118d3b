// An input that passes a limit, or finds no room, gets that as its cause. All run in 512 MB.
#include <gmock/gmock.h>

#include "base/byte_writer.h"
#include "base/id.h"
#include "base/text.h"
#include "runtimes/go/wire/event_types.h"
#include "runtimes/go/wire/legacy_record.h"
#include "support/dotnet_script.h"
#include "support/files.h"
#include "support/run_longpole.h"

namespace longpole {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

Outcome info_on(const std::string& bytes) {
  return run_in_512_mb({"info", "--json", "-"}, {{bytes}});
}

Outcome info_through(const std::string& pipeline) {
  return run_in_512_mb({"info", "-"}, {{read_file(shop_trace())}}, pipeline + " |");
}

std::string info_error(const std::string& pipeline) {
  const Outcome outcome = info_through(pipeline);
  EXPECT_EQ(outcome.exit_code, 1);
  return outcome.err;
}

std::string varints(std::initializer_list<std::uint64_t> numbers) {
  ByteWriter out;
  for (const std::uint64_t number : numbers) out.varint(number);
  return std::string(as_text(out.bytes()));
}

std::string go_batch(std::uint64_t generation, std::uint64_t thread, const std::string& payload) {
  return varints({index_of(go_trace::Type::EventBatch), generation, thread, 1, payload.size()}) + payload;
}

std::string go_clock(std::uint64_t generation) {
  return go_batch(generation, go_trace::kNoThread, varints({index_of(go_trace::Type::Frequency), 1000}));
}

// This version does not mark a generation's end, so a last one that cannot be decoded might be cut.
std::string go_1_23(const std::string& batches) {
  return std::string("go 1.23 trace\0\0\0", 16) + go_clock(1) + batches;
}

TEST(CompressionLimit, OnAZstdWindowIsNamedWithACommandThatUnpacksIt) {
  EXPECT_THAT(info_error("zstd -q --long=28"),
              AllOf(HasSubstr("window over 128 MiB"), HasSubstr("zstd -dc --long=31")));
  for (const char* pipeline : {"zstd -q --long=27", "zstd -q --long=28 | zstd -dc --long=31"})
    EXPECT_EQ(info_through(pipeline).exit_code, 0);
}

TEST(CompressionLimit, OnLayersIsNamedAndNothingCutIsCalledEmpty) {
  EXPECT_THAT(info_error("gzip -1 | gzip -1 | gzip -1 | gzip -1"), HasSubstr("more than 3 times"));
  EXPECT_THAT(info_error("zstd -q | head -c 99"), HasSubstr("cut short before any of it can be unpacked"));
  EXPECT_THAT(info_error(R"(printf '\37\213nonsense')"),
              HasSubstr("damaged before any of it can be unpacked"));
}

TEST(GoLimit, IsNamedAndCostsOnlyItsGeneration) {
  using enum go_trace::Type;
  std::string threads;
  for (std::uint64_t thread = 0; thread <= 50'000; ++thread)
    threads += go_batch(1, thread, varints({index_of(HeapGoal), 0, 1}));
  const std::string stack =
      go_batch(1, 0, varints({index_of(Stacks), index_of(Stack), 1, 1025}) + std::string(4100, '\0'));
  std::string ids;
  for (int batch = 0; batch < 290; ++batch)
    ids += go_batch(
        1, 0, varints({index_of(Strings), index_of(String), 8'388'609, 60'000}) + std::string(60'000, 'x'));

  const std::vector<std::pair<std::string, std::string>> cases{
      {threads, "over 50,000 threads"}, {stack, "over 1,024 frames in a stack"}, {ids, "over 8,388,608 ids"}};
  for (const auto& [batches, cause] : cases) {
    EXPECT_THAT(
        info_on(go_1_23(batches)).err,
        AllOf(HasSubstr("past one of longpole's limits: generation 1 has " + cause), Not(HasSubstr("cut"))));
    const auto rest = parse_json(info_on(go_1_23(batches + go_clock(2))).out);
    EXPECT_EQ(rest["generations"].GetInt(), 1);
    EXPECT_THAT(warning_codes(rest), ElementsAre("over_limit"));
  }
  EXPECT_THAT(info_on(go_1_23(go_batch(1, 0, varints({index_of(Strings), 99})))).err,
              HasSubstr("is a damaged Go trace"));
}

// The first generation is left out for `cause`, and the second is read.
void expect_one_left_out(const Repeated& batches, const char* code, const std::string& cause) {
  const Outcome outcome = run_in_512_mb({"info", "--json", "-"}, {{go_1_23("")}, batches, {go_clock(2)}});
  EXPECT_THAT(outcome.err, HasSubstr("generation 1 has over " + cause));
  EXPECT_THAT(warning_codes(parse_json(outcome.out)), ElementsAre(code));
  EXPECT_EQ(parse_json(outcome.out)["generations"].GetInt(), 1);
}

TEST(LargeGoGeneration, IsLeftOutForItsSize) {
  expect_one_left_out({go_batch(1, 0, std::string(65'536, '\0')), 16'385}, "generation_too_large", "256 MiB");
}

TEST(LargeGoGeneration, IsLeftOutForItsTables) {
  using enum go_trace::Type;
  const auto batches = [](go_trace::Type table, const std::string& row, int rows, std::uint64_t times) {
    std::string payload = varints({index_of(table)});
    for (int count = 0; count < rows; ++count) payload += row;
    return Repeated{go_batch(1, 0, payload), times};
  };
  const std::string deep = varints({index_of(Stack), 1, 1000}) + std::string(4000, '\0');
  expect_one_left_out(batches(Stacks, deep, 10, 401), "over_limit", "4,000,000 frames");
  expect_one_left_out(batches(Stacks, varints({index_of(Stack), 1, 0}), 10'000, 101), "over_limit",
                      "1,000,000 stacks");
  expect_one_left_out(batches(CPUSamples, varints({index_of(CPUSample), 1, 1, 1, 1, 0}), 10'000, 101),
                      "over_limit", "1,000,000 CPU samples");
}

TEST(LargeGoGeneration, IsReadUpToItsLimitOfGoroutines) {
  const auto latency_with = [](std::uint64_t goroutines) {
    std::string batches;
    for (std::uint64_t id = 1; id <= goroutines;) {
      ByteWriter events;
      for (; id <= goroutines && events.size() < 60'000; ++id) {
        events.varint(index_of(go_trace::Type::GoStatus)).varint(0).varint(id).varint(0);
        events.varint(index_of(go_trace::GoStatus::waiting));
      }
      batches += go_batch(1, go_trace::kNoThread, std::string(as_text(events.bytes())));
    }
    return run_in_512_mb({"latency", "-"}, {{go_1_23(batches)}}).err;
  };
  EXPECT_THAT(latency_with(1'200'000), HasSubstr("trace task, net/http request"));
  EXPECT_THAT(latency_with(1'200'001), HasSubstr("generation 1 has over 1,200,000 goroutines alive at once"));
}

TEST(LegacyGoLimit, IsNamedAndIsNoDamage) {
  using enum go_legacy::Type;
  // A record's first byte also says how many numbers follow, or that its length does.
  const auto record = [](go_legacy::Type type, std::size_t count, const std::string& rest) {
    return static_cast<char>(index_of(type) | (count - 1) << 6) + rest;
  };
  const auto trace = [&](std::uint64_t processor, std::uint64_t frames) {
    const std::string stack = varints({1, frames}) + std::string(4 * frames, '\0');
    return std::string("go 1.21 trace\0\0\0", 16) + record(Batch, 2, varints({processor, 1000})) +
           record(ProcStart, 2, varints({1, 7})) + record(Frequency, 1, varints({1000})) +
           record(Stack, 4, varints({stack.size()}) + stack);
  };
  EXPECT_EQ(info_on(trace(4095, 1024)).err, "");
  const std::vector<std::pair<std::string, std::string>> cases{{trace(4096, 1), "over 4,096 processors"},
                                                               {trace(0, 1025), "over 1,024 frames"}};
  for (const auto& [bytes, cause] : cases) {
    const Outcome outcome = info_on(bytes);
    EXPECT_THAT(outcome.err, HasSubstr(cause));
    EXPECT_THAT(warning_codes(parse_json(outcome.out)), ElementsAre("over_limit"));
  }
}

// A trace with these blocks of stacks after its last, each with this many frames in a stack.
std::string nettrace_with_stacks(std::uint32_t stacks, std::uint32_t frames = 0, std::uint32_t blocks = 1) {
  std::string trace = DotnetScript().bytes();
  trace.pop_back();
  std::string rows(std::size_t{stacks} * (4 + 8 * frames), '\0');
  const ByteWriter row_start = ByteWriter().fixed<std::uint32_t>(8 * frames);
  for (std::size_t at = 0; frames > 0 && at < rows.size(); at += 4 + 8 * frames)
    rows.replace(at, 4, as_text(row_start.bytes()));
  for (std::uint32_t block = 0; block < blocks; ++block) {
    ByteWriter start;
    start.append(std::array{nettrace::kBeginTag, nettrace::kBeginTag, nettrace::kNullTag});
    start.fixed<std::uint32_t>(2).fixed<std::uint32_t>(2).fixed<std::uint32_t>(10).append(
        as_bytes("StackBlock"));
    start.fixed<std::uint8_t>(nettrace::kEndTag)
        .fixed<std::uint32_t>(static_cast<std::uint32_t>(8 + rows.size()));
    while ((trace.size() + start.size()) % 4 != 0) start.fixed<std::uint8_t>(0);
    trace += as_text(start.fixed<std::uint32_t>(1 + block * stacks).fixed<std::uint32_t>(stacks).bytes());
    trace.append(rows).push_back(static_cast<char>(nettrace::kEndTag));
  }
  return trace + static_cast<char>(nettrace::kNullTag);
}

void expect_warns_of_limit(const std::string& bytes, const std::string& limit) {
  const Outcome outcome = info_on(bytes);
  EXPECT_THAT(outcome.err, HasSubstr(limit));
  EXPECT_THAT(warning_codes(parse_json(outcome.out)), ElementsAre("over_limit"));
}

TEST(NettraceLimit, IsNamed) {
  EXPECT_EQ(info_on(nettrace_with_stacks(9)).err, "");
  expect_warns_of_limit(nettrace_with_stacks((1 << 20) + 1), "over 1,048,576 stacks");
  EXPECT_THAT(info_on(nettrace_with_stacks(4 << 20)).err, HasSubstr("over the limit of 16 MiB"));
}

TEST(LargeNettrace, IsReadUpToItsLimitsOnStacks) {
  const std::string at_both_limits = nettrace_with_stacks(1 << 17, 8, 8);
  EXPECT_EQ(info_on(at_both_limits).err, "");
  EXPECT_THAT(run_in_512_mb({"report", "-", "-o", "-"}, {{at_both_limits}}).err,
              Not(HasSubstr("out of memory")));
  expect_warns_of_limit(nettrace_with_stacks(1 << 10, 1025, 8), "over 8,388,608 frames");
}

std::string nettrace_with_types(std::uint32_t types, std::size_t name_size) {
  std::string trace;
  nettrace::Writer writer({}, [&](Bytes bytes) { trace += as_text(bytes); });
  nettrace::EventType type{std::string(name_size, 'x')};
  for (; type.index < types; type.id = ++type.index) {
    writer.write({.type = &type});
    if (type.index % 100 == 0) writer.flush();
  }
  writer.finish();
  return trace;
}

TEST(LargeNettrace, IsReadUpToItsLimitsOnEventTypes) {
  EXPECT_EQ(info_on(nettrace_with_types(65'536, 8)).err, "");
  expect_warns_of_limit(nettrace_with_types(65'537, 8), "over 65,536 kinds of event");
  expect_warns_of_limit(nettrace_with_types(1000, 9000), "8 MiB to describe them");
}

TEST(TemporaryCopy, ThatFailsNamesItsFolderAndWhy) {
  const auto error_with = [](const std::string& setting) {
    const Outcome outcome =
        run_longpole({"profile", "-"}, setting + "; cat " + shell_word(shop_trace().string()) + " |");
    EXPECT_EQ(outcome.exit_code, 1);
    return outcome.err;
  };
  EXPECT_THAT(error_with("export TMPDIR=absent"),
              AllOf(HasSubstr("in absent: No such file"), HasSubstr("a folder that you may write to")));
  EXPECT_THAT(error_with("export TMPDIR=.; ulimit -f 8"),
              AllOf(HasSubstr("in .: File too large"), HasSubstr("ulimit -f"), Not(HasSubstr("pipe"))));
}

}  // namespace
}  // namespace longpole
