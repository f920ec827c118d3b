// longpole_with_toy is the real program, with one more file linked in.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "support/files.h"
#include "support/parsed_json.h"
#include "support/run_longpole.h"

namespace longpole {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class ThirdRuntime : public testing::Test {
 protected:
  // One request in 25 also waits for a lock.
  static std::string trace() {
    std::string text = "toy trace\n";
    for (int index = 0; index < 500; ++index) {
      text += fmt::format("request /cart {}\nrunning 1 serve;parse\nnetwork 2 serve;query\n", 100 * index);
      if (index % 25 == 0) text += "lock 40 serve;refresh_prices\n";
    }
    return text;
  }

  std::string answer(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin() + 1, file_);
    const Outcome outcome = run_binary(LONGPOLE_WITH_TOY, arguments);
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    return outcome.out;
  }

  TempFolder folder_;
  std::string file_ = folder_.add("shop.toy", trace());
};

TEST_F(ThirdRuntime, IsUnknownUntilItIsRegistered) {
  EXPECT_THAT(run_longpole({"latency", file_}).err, HasSubstr("is plain text"));
}

TEST_F(ThirdRuntime, GetsLatency) {
  const auto report = parse_json(answer({"latency", "--json"}));
  EXPECT_STREQ(report["runtime"].GetString(), "toy");
  const auto& endpoint = report["endpoints"][0];
  EXPECT_STREQ(endpoint["verdict"].GetString(), "cause_found");
  EXPECT_STREQ(endpoint["causes"][0]["function"].GetString(), "refresh_prices");
  EXPECT_EQ(endpoint["causes"][0]["excess_ns"].GetInt64(), 40'000'000);

  EXPECT_THAT(answer({"latency"}), HasSubstr("lock wait in refresh_prices"));
  EXPECT_THAT(answer({"latency", "--request", "slowest", "--json"}), HasSubstr(R"("fiber":"1")"));
}

TEST_F(ThirdRuntime, GetsAReport) {
  EXPECT_THAT(answer({"report", "-o", "-"}), AllOf(HasSubstr(R"("description":"a Toy trace")"),
                                                   HasSubstr(R"("headline":"lock wait in refresh_prices")")));
}

TEST_F(ThirdRuntime, GetsExports) {
  EXPECT_THAT(answer({"export", "--format", "folded", "--type", "critical-path"}),
              HasSubstr("serve;refresh_prices 800000000\n"));
  EXPECT_THAT(answer({"export", "--format", "folded"}), HasSubstr("serve;refresh_prices 800000000\n"));
  EXPECT_THAT(answer({"export", "--format", "chrome"}),
              AllOf(HasSubstr("lock wait in refresh_prices"), HasSubstr("fiber 1")));
  EXPECT_THAT(answer({"export", "--format", "sqlite"}), HasSubstr("refresh_prices"));
}

}  // namespace
}  // namespace longpole
