#include <gmock/gmock.h>

#include <array>
#include <cstdlib>
#include <iostream>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "base/text.h"
#include "io/read_to_end.h"
#include "recording/input.h"
#include "support/corpus.h"
#include "support/run_longpole.h"

namespace longpole {
namespace {

using testing::HasSubstr;
using testing::Not;

// A sanitizer reserves terabytes.
#ifdef __SANITIZE_ADDRESS__
constexpr const char* kWithinBounds = "timeout 120";
#else
constexpr const char* kWithinBounds = "ulimit -v 500000; timeout 60";
#endif

enum class Harm : std::uint8_t { overwritten, zeroed, removed, inserted, repeated, flipped, cut, count_ };

std::string harmed(std::string bytes, Harm harm, std::size_t at, std::size_t size, std::mt19937_64& random) {
  size = std::min(size, bytes.size() - at);
  std::string noise(size, '\0');
  for (char& byte : noise) byte = static_cast<char>(random());
  switch (harm) {
    case Harm::overwritten: return bytes.replace(at, size, noise);
    case Harm::zeroed: return bytes.replace(at, size, size, '\0');
    case Harm::removed: return bytes.erase(at, size);
    case Harm::inserted: return bytes.insert(at, noise);
    case Harm::repeated: return bytes.insert(at, bytes.substr(at, size));
    case Harm::flipped:
      for (std::size_t flips = 1 + size % 16; flips > 0; --flips) {
        char& byte = bytes[random() % bytes.size()];
        byte = static_cast<char>(byte ^ (1 << random() % 8));
      }
      return bytes;
    default: return bytes.substr(0, at);
  }
}

std::string unpacked(const std::string& path) {
  Input input({path});
  return std::string(as_text(read_to_end(input, std::size_t{1} << 30, path, "a test")));
}

checked_json::Document info_of(const std::string& bytes) {
  const TempFolder folder;
  return parse_json(run_longpole({"info", "--json", folder.add("file", bytes)}).out);
}

class DamagedCorpus : public CorpusTest {
 protected:
  // Harms a file at its middle in each way that breaks its framing, and expects that much of `count` to be
  // left.
  void expect_rest_read(const std::string& name, std::size_t size, double (*count)(const JsonValue&),
                        double least) {
    const std::string whole = unpacked(path_of(name));
    const checked_json::Document before = info_of(whole);
    std::mt19937_64 random(1);
    for (const Harm harm : {Harm::removed, Harm::inserted}) {
      SCOPED_TRACE(name + (harm == Harm::removed ? " with a hole" : " with more"));
      const checked_json::Document after = info_of(harmed(whole, harm, whole.size() / 3, size, random));
      EXPECT_STREQ(after["warnings"][0]["code"].GetString(), "damaged");
      EXPECT_FALSE(after["truncated"].GetBool());
      EXPECT_GE(count(after), least * count(before));
      EXPECT_LT(count(after), count(before));
    }
  }
};

TEST_F(DamagedCorpus, AGoTraceLosesOnlyTheGenerationThatIsHarmed) {
  const auto generations = [](const JsonValue& info) { return info["generations"].GetDouble(); };
  for (const char* name : {"go/http-go1.22.trace", "go/http-go1.26.trace"})
    expect_rest_read(name, 301, generations, 0.8);
}

TEST_F(DamagedCorpus, ANettraceLosesOnlyTheBlockThatIsHarmed) {
  const auto events = [](const JsonValue& info) { return info["events_total"].GetDouble(); };
  for (const char* name : {"dotnet/shop-net8.nettrace", "dotnet/shop-net10.nettrace"})
    expect_rest_read(name, 301, events, 0.75);
  expect_rest_read("dotnet/synthetic-v6.nettrace", 31, events, 0.6);
}

// `make damage` asks for many more rounds.
TEST_F(DamagedCorpus, GivesAnAnswerOrAClearError) {
  const char* asked = std::getenv("LONGPOLE_DAMAGE_ROUNDS");  // NOLINT(concurrency-mt-unsafe)
  const int rounds = asked == nullptr ? 1 : std::stoi(asked);
  const std::vector<std::vector<std::string>> for_traces{{"info"},
                                                         {"latency"},
                                                         {"memory"},
                                                         {"latency", "--request", "slowest"},
                                                         {"events", "--no-stacks", "--until", "10ms"},
                                                         {"profile", "--type", "wall"},
                                                         {"export", "--format", "chrome"},
                                                         {"report", "-o", "page.html"}};
  const std::vector<std::vector<std::string>> for_profiles{
      {"info"}, {"memory"}, {"profile", "--tree"}, {"export", "--format", "folded"}};
  std::mt19937_64 random(1);
  const TempFolder folder;
  std::map<int, int> exits;
  for (const std::string format : {"go-trace", "nettrace", "pprof"}) {
    const auto& commands = format == "pprof" ? for_profiles : for_traces;
    for_each_file(format, [&](const std::string& path, const JsonValue& /*figures*/) {
      const std::array whole{unpacked(path), read_file(path)};
      for (int round = 0; round < rounds; ++round) {
        const std::string& bytes = whole[round % 8 == 7 ? 1 : 0];
        const auto harm = static_cast<Harm>(random() % static_cast<unsigned>(Harm::count_));
        const std::size_t at = random() % bytes.size();
        const std::size_t size = 1 + random() % (std::size_t{1} << random() % 14);
        std::vector<std::string> command = commands[random() % commands.size()];
        command.insert(command.begin() + 1, folder.add("file", harmed(bytes, harm, at, size, random)));

        const Outcome outcome = run_longpole(command, kWithinBounds);
        SCOPED_TRACE(command[0] + ", round " + std::to_string(round) + ": " + outcome.err);
        ++exits[outcome.exit_code];
        EXPECT_LE(outcome.exit_code, 1);
        EXPECT_EQ(contains(outcome.err, "longpole: "), outcome.exit_code == 1);
        EXPECT_THAT(outcome.err,
                    testing::AllOf(Not(HasSubstr("fault in longpole")), Not(HasSubstr("out of memory"))));
      }
    });
  }
  EXPECT_GT(exits[0], 10 * rounds);
  if (asked != nullptr) std::cout << exits[0] << " answers, " << exits[1] << " refusals\n";
}

}  // namespace
}  // namespace longpole
