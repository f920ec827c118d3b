// Inputs that are held whole. In 512 MB, each is answered, or refused with its limit or the memory that it
// needs.
#include <gmock/gmock.h>
#include <sys/resource.h>

#include <iostream>

#include "base/byte_writer.h"
#include "base/error.h"
#include "base/id.h"
#include "formats/pprof/fields.h"
#include "runtimes/dotnet/heap/heap_graph_pass.h"
#include "runtimes/go/wire/legacy_record.h"
#include "support/gcdump_writer.h"
#include "support/run_longpole.h"

namespace longpole {
namespace {

using namespace std::string_literals;
using pprof::ProfileField;
using testing::ContainsRegex;
using testing::HasSubstr;
using Parts = std::vector<Repeated>;

class LargeInput : public testing::Test {
 protected:
  void SetUp() override {
    if (!kCanCapMemory) GTEST_SKIP() << "A sanitizer leaves no way to cap the memory.";
  }

  static std::string refusal_of(const Parts& input, const std::string& filter = "") {
    const Outcome outcome = run_in_512_mb({"memory", "-"}, input, filter);
    EXPECT_EQ(outcome.exit_code, 1);
    return outcome.err;
  }

  static std::string answer_to(const std::string& command, const Parts& input) {
    const Outcome outcome = run_in_512_mb({command, "-"}, input);
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    return outcome.out;
  }

  static auto needs_memory_for(const std::string& contents) {
    return ContainsRegex("needs about [0-9.]+ [MG]B of memory for its " + contents);
  }

  static std::string varint(std::uint64_t number) {
    return std::string(as_text(ByteWriter().varint(number).bytes()));
  }

  template <class Number>
  static std::string fixed(Number number) {
    return std::string(as_text(ByteWriter().fixed<Number>(number).bytes()));
  }
};

class LargeProfile : public LargeInput {
 protected:
  template <class Field>
  static std::string field(Field number, const std::string& bytes) {
    return varint(index_of(number) << 3 | 2) + varint(bytes.size()) + bytes;
  }

  // One sample type, function and location, and three strings.
  static std::string tables(const std::string& type = "samples") {
    return field(ProfileField::sample_type, "\x08\x01") + field(ProfileField::string, "") +
           field(ProfileField::string, type) + field(ProfileField::string, "main.work") +
           field(ProfileField::function, "\x08\x01\x10\x02") +
           field(ProfileField::location, "\x08\x01\x22\x02\x08\x01");
  }

  static std::string sample(std::size_t frames, std::uint64_t value = 1) {
    return field(ProfileField::sample, field(pprof::SampleField::location, std::string(frames, '\1')) +
                                           field(pprof::SampleField::value, varint(value)));
  }

  // Text with this many stacks, each of a hundred frames that no other has.
  static std::string different_stacks(int stacks, const std::string& heading, const std::string& before,
                                      const std::string& after) {
    std::string text;
    for (int stack = 0; stack < stacks; ++stack) {
      text += heading;
      const std::string function = before + "main.f" + std::to_string(stack);
      for (int depth = 0; depth < 100; ++depth)
        text.append(function).append("x").append(std::to_string(depth)).append(after);
    }
    return text;
  }
};

TEST_F(LargeProfile, PastALimitOnItsTablesIsRefusedByName) {
  const auto rows = [](ProfileField table, std::uint64_t count) { return Repeated{field(table, ""), count}; };
  const std::vector<std::pair<Repeated, std::string>> cases{
      {{sample(1), 4'000'001}, "4,000,000 samples"},
      {rows(ProfileField::string, 4'000'000 - 2), "4,000,000 strings"},
      {rows(ProfileField::function, 500'000), "500,000 functions"},
      {rows(ProfileField::location, 1'000'000), "1,000,000 locations"},
      {rows(ProfileField::mapping, 1'000'001), "1,000,000 mappings"},
      {rows(ProfileField::sample_type, 256), "256 sample types"},
      {{sample(16'385)}, "16,384 frames in a sample"},
      {{sample(10'000), 25'001}, "250,000,000 frames in all samples"},
      {{sample(1, std::uint64_t{1} << 60), 3}, "2,305,843,009,213,693,952 in the sum of its values"}};
  for (const auto& [more, limit] : cases)
    EXPECT_THAT(refusal_of({{tables()}, more}), HasSubstr("past longpole's limit of " + limit));
}

TEST_F(LargeProfile, PastALimitOnItsBytesIsRefusedByName) {
  const Parts past_256_mib{{tables()}, {field(ProfileField::string, std::string(1 << 20, 'x')), 256}};
  EXPECT_THAT(refusal_of(past_256_mib), HasSubstr("256 MiB, the limit for a pprof profile"));
  EXPECT_THAT(refusal_of(past_256_mib, "zstd -1 |"), HasSubstr("128 MiB and 500 times its size"));
  EXPECT_THAT(refusal_of({{tables()}, {sample(1), 10'000'001}}, "zstd -1 |"),
              HasSubstr("limit of 4,000,000 samples"));
}

TEST_F(LargeProfile, WithinTheLimitsIsAnsweredOrSaysWhatItNeeds) {
  EXPECT_THAT(answer_to("profile", {{tables()}, {sample(4), 4'000'000}}), HasSubstr("main.work"));
  EXPECT_THAT(refusal_of({{tables()}, {sample(10'000), 25'000}}),
              HasSubstr("needs about 1.4 GB of memory for its 25,000 samples with 250,000,000 frames"));
}

TEST_F(LargeProfile, OfGoroutinesIsAnsweredUpToItsLimits) {
  const std::string heading = "goroutine 1 [select]:\n";
  const std::string frame = "main.await(" + std::string(200, '0') + ")\n\tapp/main.go:7 +0x3e\n";
  const Repeated almost_256_mib{heading + frame, (256 << 20) / (heading.size() + frame.size())};
  EXPECT_THAT(answer_to("memory", {almost_256_mib}), HasSubstr("main.await"));
  EXPECT_THAT(refusal_of({almost_256_mib, {heading + frame}}), HasSubstr("256 MiB, the limit"));
  EXPECT_EQ(run_in_512_mb({"info", "-"}, {{heading}, {frame, 1024}}).err, "");
  EXPECT_THAT(run_in_512_mb({"info", "-"}, {{heading}, {frame, 1025}}).err,
              HasSubstr("over 1,024 frames in a goroutine"));
}

TEST_F(LargeProfile, OfTooManyDifferentStacksIsRefusedByName) {
  const auto is_named = HasSubstr("limit of 100 MB for different stacks");
  EXPECT_THAT(refusal_of({{different_stacks(4000, "goroutine 1 [select]:\n", "", "()\n\ta.go:1\n")}}),
              is_named);
  const auto counted = [](const std::string& heading) {
    return Repeated{different_stacks(4000, heading, "#\t0x1\t", "+0x1\ta.go:1\n")};
  };
  EXPECT_THAT(refusal_of({{"goroutine profile: total 4000\n"}, counted("1 @ 0x1\n")}), is_named);
  EXPECT_THAT(refusal_of({{"heap profile: 1: 8 [1: 8] @ heap/2\n"}, counted("1: 8 [1: 8] @ 0x1\n")}),
              is_named);

  Parts binary{{tables("goroutine")}};
  for (std::size_t frames = 16'000; frames < 16'100; ++frames) binary.front().bytes += sample(frames);
  EXPECT_THAT(refusal_of(binary), is_named);
}

TEST_F(LargeInput, ALegacyGoTraceIsAnsweredOrRefusedByNameOrByItsNeed) {
  using enum go_legacy::Type;
  // A record's first byte also says how many numbers follow, or that its length does.
  const auto first_byte = [](go_legacy::Type type, std::size_t count) {
    return static_cast<char>(index_of(type) | (count - 1) << 6);
  };
  const std::string frames = varint(1) + varint(1000) + std::string(4000, '\0');
  const std::string stack = first_byte(Stack, 4) + varint(frames.size()) + frames;
  const Repeated start{"go 1.21 trace\0\0\0"s + first_byte(Batch, 2) + "\0\1"s + first_byte(ProcStart, 2) +
                       "\1\7" + first_byte(Frequency, 1) + varint(1000) + stack};
  const auto megabytes = [&](std::uint64_t count) {
    return Repeated{first_byte(String, 1) + varint(1) + varint(49'995) + std::string(49'995, 'x'),
                    20 * count};
  };
  const auto error_of = [](const Parts& input) { return run_in_512_mb({"info", "-"}, input).err; };
  EXPECT_THAT(answer_to("info", {start, megabytes(300)}), HasSubstr("1.21"));
  EXPECT_THAT(error_of({start, megabytes(536)}), HasSubstr("needs about 664 MB of memory for its 536 MB"));
  EXPECT_THAT(error_of({start, megabytes(537)}),
              HasSubstr("512 MiB, the limit for a trace from before Go 1.22"));
  EXPECT_THAT(error_of({start, {stack, 20'000}}), needs_memory_for("80.1 MB"));
}

class LargeHeapGraph : public LargeInput {
 protected:
  // All objects share the first record of the blob.
  static Parts gcdump(std::uint32_t objects, const Parts& blob) {
    const std::string usual = GcdumpWriter().bytes();
    const std::string_view last_of_header = "MemoryGraph\6";
    const std::string type = fixed(1) + "T" + fixed(0) + fixed(0);
    std::uint64_t blob_size = 0;
    for (const Repeated& part : blob) blob_size += part.bytes.size() * part.times;
    Parts parts{{usual.substr(0, usual.find(last_of_header) + last_of_header.size()) + fixed(0L) + fixed(0) +
                 fixed(1) + type + fixed(objects)},
                {fixed(0), objects},
                {fixed(static_cast<std::uint32_t>(blob_size))}};
    parts.insert(parts.end(), blob.begin(), blob.end());
    parts.push_back({fixed(0) + "\10\1\6\1" + fixed(1.0F)});
    return parts;
  }

  // One object that refers to itself this often.
  static Parts gcdump_of_references(std::uint32_t count) {
    std::string record(1, '\0');
    for (int shift = 28; shift >= 0; shift -= 7)
      record += static_cast<char>((count >> shift & 0x7f) | (shift > 0 ? 0x80 : 0));
    return gcdump(1, {{record}, {"\0"s, count}});
  }
};

TEST_F(LargeHeapGraph, InAGcdumpIsRefusedByNameOrByItsNeed) {
  const Parts leaf{{"\0\0"s}};
  EXPECT_THAT(refusal_of(gcdump(100'000'001, leaf)), HasSubstr("limit of 100,000,000 objects"));
  EXPECT_THAT(refusal_of(gcdump_of_references(400'000'001)), HasSubstr("limit of 400,000,000 references"));
  EXPECT_THAT(refusal_of(gcdump(1, {{"\0"s, std::uint64_t{2} << 30}})),
              HasSubstr("2048 MiB, the limit for a .gcdump"));
  EXPECT_THAT(refusal_of(gcdump(10'000'000, leaf)),
              HasSubstr("needs about 600 MB of memory for its 10,000,000 objects"));
  EXPECT_THAT(refusal_of(gcdump_of_references(70'000'000)),
              needs_memory_for("1 object with 70,000,000 references"));
}

// Gigabytes of events would take long to read, so these go straight to the pass, in a process of their own.
[[noreturn]] void print_refusal_of_walk(std::uint32_t event_id, std::size_t entry_size,
                                        std::uint32_t thousands) {
  const rlimit cap{512'000'000, 512'000'000};
  ::setrlimit(RLIMIT_AS, &cap);
  dotnet::HeapGraphPass pass;
  const nettrace::EventType type{std::string(dotnet::kRuntimeProvider), event_id};
  std::vector<std::uint8_t> payload(10 + 1000 * entry_size);
  for (std::uint32_t index = 0; index < thousands; ++index) {
    std::ranges::copy(ByteWriter().fixed<std::uint32_t>(index).fixed<std::uint32_t>(1000).bytes(),
                      payload.begin());
    pass.on_event({.type = &type, .payload = payload});
  }
  try {
    pass.finish("it");
  } catch (const Error& error) {
    std::cerr << error.what();
  }
  std::_Exit(0);
}

TEST_F(LargeHeapGraph, InAWalkIsCountedToItsEndAndRefusedByNameOrByItsNeed) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const testing::ExitedWithCode ends(0);
  EXPECT_EXIT(print_refusal_of_walk(18, 32, 20'000), ends,
              "needs about 1.2 GB of memory for its 20,000,000 objects");
  EXPECT_EXIT(print_refusal_of_walk(18, 32, 100'001), ends, "limit of 100,000,000 objects");
  EXPECT_EXIT(print_refusal_of_walk(19, 12, 400'001), ends, "limit of 400,000,000 references");
}

TEST_F(LargeInput, AWatchLogLosesOnlyALinePastTheLimit) {
  const std::string start =
      R"({"type":"gc","runtime":"go","time":"2026-01-31T03:00:01Z","offset_ns":1,"heap_bytes":5,"pause_ns":7)";
  const Outcome outcome = run_in_512_mb(
      {"memory", "--json", "-"},
      {{start + "}\n" + start + R"(,"note":[)"}, {"0,", 2'000'000}, {"0]}\n"}, {"x", 600'000'000}, {"\n"}});
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_THAT(outcome.err, HasSubstr("1 over the limit of 4 MiB, at line 3"));
}

}  // namespace
}  // namespace longpole
