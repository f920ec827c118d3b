#include <gmock/gmock.h>

#include "base/text.h"
#include "support/files.h"
#include "support/run_longpole.h"

namespace longpole {
namespace {

using testing::AllOf;
using testing::HasSubstr;

TEST(HelpCommand, GivesWhatTheFlagDoes) {
  const Outcome of_latency = run_longpole({"help", "latency"});
  EXPECT_EQ(of_latency.exit_code, 0);
  EXPECT_THAT(of_latency.out, AllOf(HasSubstr("Usage: longpole latency"), HasSubstr("--request")));
  EXPECT_EQ(of_latency.out, run_longpole({"latency", "--help"}).out);
  EXPECT_EQ(run_longpole({"help"}).out, run_longpole({"--help"}).out);

  const Outcome of_nothing = run_longpole({"help", "latancy"});
  EXPECT_EQ(of_nothing.exit_code, 2);
  EXPECT_THAT(of_nothing.err, HasSubstr("latancy is not a command"));
}

TEST(NameWithALeadingDash, IsReadAfterTwoDashesAndSuggestedAsAPath) {
  const std::string files = "cp " + shell_word(shop_trace().string()) +
                            " ./-x.trace; cp " LONGPOLE_ROOT "/tests/stored/0.1.0/gc.log ./--json;";
  EXPECT_THAT(run_longpole({"latency", "--", "-x.trace"}, files).out,
              HasSubstr("longpole latency ./-x.trace --request 221\n"));
  EXPECT_THAT(run_longpole({"memory", "--", "--json"}, files).out,
              HasSubstr("longpole memory ./--json --all\n"));
  EXPECT_THAT(run_longpole({"diff", "--", "-x.trace", "-x.trace"}, files).out,
              HasSubstr("no endpoint changed"));
  EXPECT_THAT(run_longpole({"export", "--format", "sqlite", "-o", "-x.db", "--", "-x.trace"}, files).err,
              HasSubstr("sqlite3 ./-x.db"));
  EXPECT_THAT(run_longpole({"latency", "--save=-y", "--", "-"}, files + "cat ./-x.trace |").out,
              HasSubstr("longpole latency ./-y --request 221\n"));
}

}  // namespace
}  // namespace longpole
