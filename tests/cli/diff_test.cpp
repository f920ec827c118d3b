#include <fmt/format.h>
#include <gmock/gmock.h>

#include <functional>
#include <random>

#include "support/dotnet_script.h"
#include "support/files.h"
#include "support/run_longpole.h"
#include "support/service_run.h"
#include "support/small_pprof.h"
#include "support/text_trace.h"

namespace longpole {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

struct Compared {
  int exit_code = 0;
  checked_json::Document answer;
  std::string err;
};

Compared diff_of(std::string_view before, std::string_view after, std::vector<std::string> flags = {}) {
  const TempFolder folder;
  flags.insert(flags.begin(),
               {"diff", folder.add("a", before), folder.add("b", after), "--json", "--fail-over", "20%"});
  const Outcome outcome = run_longpole(flags);
  return {outcome.exit_code, parse_json(outcome.out.empty() ? "{}" : outcome.out), outcome.err};
}

TEST(Diff, NamesANewWaitWhateverTheLengthsAndRates) {
  const ServiceRun after{
      .seed = 2, .requests = 250, .spacing = 90, .audit = [](int n) { return n % 30 == 0 ? 40 : 0; }};
  const Compared compared = diff_of(ServiceRun{}.trace(), after.trace());
  EXPECT_EQ(compared.exit_code, 3);
  const JsonValue& endpoint = compared.answer["endpoints"][0];
  EXPECT_STREQ(endpoint["verdict"].GetString(), "slower");
  EXPECT_STREQ(endpoint["causes"][0]["kind"].GetString(), "sleep");
  EXPECT_STREQ(endpoint["causes"][0]["function"].GetString(), "main.audit");
  EXPECT_NEAR(endpoint["causes"][0]["change_ns"].GetDouble(), 32 * kMillisecond, 2 * kMillisecond);

  const Compared reversed = diff_of(after.trace(), ServiceRun{}.trace());
  EXPECT_EQ(reversed.exit_code, 0);
  EXPECT_STREQ(reversed.answer["endpoints"][0]["verdict"].GetString(), "faster");
  EXPECT_LT(reversed.answer["endpoints"][0]["causes"][0]["change_ns"].GetInt64(), -25 * kMillisecond);
}

TEST(Diff, FailsOnlyPastTheLimit) {
  const std::string before = ServiceRun{.requests = 2000}.trace();
  const Compared slightly = diff_of(before, ServiceRun{.requests = 2000, .query_factor = 1.19}.trace());
  EXPECT_EQ(slightly.exit_code, 0);
  EXPECT_STREQ(slightly.answer["endpoints"][0]["verdict"].GetString(), "slower");
  const Compared clearly = diff_of(before, ServiceRun{.seed = 2, .query_factor = 1.6}.trace());
  EXPECT_EQ(clearly.exit_code, 3);
  EXPECT_STREQ(clearly.answer["endpoints"][0]["causes"][0]["function"].GetString(), "main.query");
}

TEST(Diff, DoesNotTakeNoiseOrOneStallForChange) {
  for (unsigned seed = 1; seed <= 10; ++seed) {
    ServiceRun after{.seed = 100 + seed, .requests = 150 + 30 * static_cast<int>(seed)};
    if (seed % 2 == 0) after.stall = [](int request) { return request > 50 && request < 62 ? 60 : 0; };
    const Compared compared = diff_of(ServiceRun{.seed = seed}.trace(), after.trace());
    EXPECT_EQ(compared.exit_code, 0) << seed;
    EXPECT_STREQ(compared.answer["endpoints"][0]["verdict"].GetString(), "unchanged") << seed;
    EXPECT_TRUE(compared.answer["endpoints"][0]["causes"].Empty());
  }
}

TEST(Diff, DoesNotCallAFewLongStallsNoise) {
  const ServiceRun stalling{.stall = [](int request) { return request % 130 > 126 ? 220 : 0; }};
  const TempFolder folder;
  const std::string before = folder.add("before", stalling.trace());
  const std::string after = folder.add("after", ServiceRun{.seed = 2}.trace());
  for (const auto& [first, second] : {std::pair(before, after), std::pair(after, before)}) {
    const Outcome outcome = run_longpole({"diff", first, second, "--fail-over", "20%"});
    EXPECT_EQ(outcome.exit_code, 0);
    EXPECT_THAT(outcome.out, HasSubstr("cart  too few episodes to tell"));
    EXPECT_THAT(outcome.out, testing::Not(testing::ContainsRegex("Within noise|no endpoint changed")));
  }
  const auto is_unclear = [](const ServiceRun& first) {
    return diff_of(first.trace(), ServiceRun{.seed = 2}.trace())
        .answer["endpoints"][0]["too_few_episodes"]
        .GetBool();
  };
  EXPECT_TRUE(is_unclear(stalling));
  EXPECT_FALSE(is_unclear(ServiceRun{}));
}

TEST(Diff, ComparesTheCpuOfTracesByTheRequest) {
  const Compared compared = diff_of(ServiceRun{.requests = 200}.trace(),
                                    ServiceRun{.requests = 800, .spacing = 50}.trace(), {"--type", "cpu"});
  EXPECT_EQ(compared.exit_code, 0);
  EXPECT_STREQ(compared.answer["scaled_by"].GetString(), "requests");
  EXPECT_TRUE(compared.answer["functions"].Empty());
}

std::string service_pprof(std::int64_t traffic, std::int64_t validation, Nanos duration = 10 * kSecond) {
  return cpu_pprof({{"main.serve main.render", 400 * traffic},
                    {"main.serve main.parse", 200 * traffic},
                    {"main.serve main.sign main.hash", 100 * traffic},
                    {"main.serve main.log", 100 * traffic},
                    {"main.serve main.validate main.hash crypto/sha256.block", validation * traffic}},
                   duration);
}

TEST(Diff, OfProfilesBlamesTheUsersCallerAndAllowsForLength) {
  const Compared longer = diff_of(service_pprof(1, 20), service_pprof(3, 20, 30 * kSecond));
  EXPECT_EQ(longer.exit_code, 0);
  EXPECT_TRUE(longer.answer["functions"].Empty());

  const Compared slower = diff_of(service_pprof(3, 20, 30 * kSecond), service_pprof(1, 420));
  EXPECT_EQ(slower.exit_code, 3);
  EXPECT_THAT(rows_of(slower.answer["functions"], "change"), ElementsAre("main.validate=4000000000"));
}

TEST(Diff, OfProfilesRanksPastWhatTrafficDidToAll) {
  const Compared compared = diff_of(service_pprof(1, 20), service_pprof(2, 120));
  EXPECT_DOUBLE_EQ(compared.answer["common_factor"].GetDouble(), 2);
  EXPECT_THAT(rows_of(compared.answer["functions"], "change"), ElementsAre("main.validate=2000000000"));
}

TEST(Diff, OfFewSamplesIsNoise) {
  const Compared compared = diff_of(cpu_pprof({{"main.work", 12}}), cpu_pprof({{"main.work", 21}}));
  EXPECT_EQ(compared.exit_code, 0);
  EXPECT_THAT(rows_of(compared.answer["functions"], "change"), IsEmpty());
}

TEST(Diff, SampledCpuTimeIsNotSetAgainstGuessedCpuTime) {
  const auto computing = [](bool is_sampled) {
    std::string script = "0 1 begin 1 job @ main.serve\n";
    for (int time = 10; is_sampled && time < 1000; time += 10)
      script += fmt::format("{} 1 sample @ main.serve main.render\n", time);
    return encode_text_trace(script + "1000 1 block network @ main.serve main.reply\n");
  };
  EXPECT_EQ(diff_of(computing(true), computing(true), {"--type", "cpu"}).exit_code, 0);
  const Compared unlike = diff_of(computing(true), computing(false), {"--type", "cpu"});
  EXPECT_EQ(unlike.exit_code, 1);
  EXPECT_THAT(unlike.err, HasSubstr("/a has CPU samples, but"));
}

TEST(Diff, SaysWhyUnlikeThingsCannotBeCompared) {
  const auto refusal = [](std::string_view before, std::string_view after) {
    const Compared compared = diff_of(before, after);
    EXPECT_EQ(compared.exit_code, 1);
    return compared.err;
  };
  const std::string trace = ServiceRun{.requests = 5}.trace();
  const std::string heap = pprof::Writer(pprof::Writer::Header{{{"inuse_space", "bytes"}}}).finish();
  EXPECT_THAT(refusal(trace, service_pprof(1, 1)), HasSubstr("is a Go trace, but"));
  EXPECT_THAT(refusal(trace, DotnetScript().bytes()), HasSubstr("is a .NET trace"));
  EXPECT_THAT(refusal(service_pprof(1, 1), heap), HasSubstr("has only inuse_space"));
  EXPECT_THAT(refusal(service_pprof(1, 1), service_pprof(1, 1, 0)), HasSubstr("gives no length of time"));
  EXPECT_THAT(refusal(trace, ServiceRun{.requests = 5, .endpoint = "till"}.trace()),
              HasSubstr("no endpoint in common"));
  EXPECT_EQ(run_longpole({"diff", "a", "b", "--fail-over", "20"}).exit_code, 2);
}

}  // namespace
}  // namespace longpole
