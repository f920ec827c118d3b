#include <fmt/format.h>
#include <gmock/gmock.h>

#include <regex>

#include "support/dotnet_script.h"
#include "support/files.h"
#include "support/run_longpole.h"

namespace longpole {
namespace {

class GoroutineDumps : public testing::Test {
 protected:
  static std::string full_dump(int senders) {
    std::string text =
        "goroutine 1 [IO "
        "wait]:\ninternal/poll.(*FD).Accept(0xc0)\n\t/usr/local/go/src/internal/poll/fd_unix.go:611 "
        "+0x2ac\nmain.main()\n\t/app/main.go:9 +0x1d\n";
    for (int sender = 0; sender < senders; ++sender) {
      text += fmt::format(
          "\ngoroutine {} [chan send, {} minutes]:\nmain.(*Quotes).ask(0xc{}, {{0x1, 0x2}})\n\t/app/my "
          "quotes.go:41 +0x3e\n"
          "created by main.(*Quotes).Best in goroutine 7\n\t/app/my quotes.go:30 +0x1a\n",
          sender + 9, 1 + sender % 12, sender);
    }
    return text;
  }

  checked_json::Document memory_of(const std::vector<std::string>& texts) {
    std::vector<std::string> arguments{"memory", "--json"};
    for (const std::string& text : texts)
      arguments.push_back(folder_.add(std::to_string(arguments.size()), text));
    return parse_json(run_longpole(arguments).out);
  }

  TempFolder folder_;
};

TEST_F(GoroutineDumps, GiveTheFunctionItsCreatorAndTheWait) {
  const auto answer = memory_of({full_dump(300)});
  EXPECT_STREQ(answer["finding"]["basis"].GetString(), "goroutines");
  EXPECT_STREQ(answer["finding"]["function"].GetString(), "main.(*Quotes).ask");
  const JsonValue& row = answer["goroutines"][0];
  EXPECT_EQ(row["count"].GetInt(), 300);
  EXPECT_STREQ(row["created_by"].GetString(), "main.(*Quotes).Best");
  EXPECT_STREQ(row["wait_on"].GetString(), "channel");
  EXPECT_EQ(row["longest_wait_ns"].GetInt64(), 720 * kSecond);
  EXPECT_STREQ(row["stack"][0]["file"].GetString(), "/app/my quotes.go");
  EXPECT_EQ(row["stack"][0]["line"].GetInt(), 41);
}

TEST_F(GoroutineDumps, ReadTheSameAsPeopleSaveThem) {
  const std::string clean = full_dump(300);
  const auto replaced = [&](const char* pattern, const char* with) {
    return std::regex_replace(clean, std::regex(pattern), with);
  };
  const std::string log(20'000, 'x');
  const auto wanted = memory_of({clean});
  for (const std::string& text :
       {replaced("\n", "\r\n"), replaced("\t", "    "), "\xef\xbb\xbf" + clean,
        "panic: assignment to entry in nil map\n\n" + clean + "exit status 2\n",
        "{\"level\":\"info\"}\n" + log + "\nSIGQUIT: quit\n\n" +
            replaced(" \\[chan", " gp=0xc0 m=nil [chan") + "\nrax 0x0\n",
        "2026-01-31T03:00:00Z " + replaced("\n", "\n2026-01-31T03:00:00Z ") + "\n"}) {
    const auto answer = memory_of({text});
    EXPECT_TRUE(answer["goroutines"] == wanted["goroutines"]) << text.substr(0, 80);
    EXPECT_THAT(warning_codes(answer), testing::IsEmpty());
  }
}

TEST_F(GoroutineDumps, OfAFewGoroutinesAreNoFindingAndTwoShowGrowth) {
  EXPECT_STREQ(memory_of({full_dump(5)})["finding"]["basis"].GetString(), "unknown");
  EXPECT_STREQ(memory_of({full_dump(300), full_dump(305)})["finding"]["basis"].GetString(), "unknown");
  const auto grown = memory_of({full_dump(5), full_dump(150)});
  EXPECT_STREQ(grown["finding"]["basis"].GetString(), "goroutines");
  EXPECT_EQ(grown["goroutines"][0]["gained"].GetInt(), 145);
}

TEST_F(GoroutineDumps, ThatCountAlikeOnesAreReadByProfileTooAndKnownIfCut) {
  const std::string text =
      "goroutine profile: total 901\n900 @ 0x47 0x6b\n# labels: "
      "{\"a\":\"b\"}\n#\t0x46\ttime.Sleep+0x164\t/usr/local/go/src/runtime/time.go:363\n"
      "#\t0x6a\tmain.poll.func1+0x3e\t\t/app/main.go:78\n\n1 @ "
      "0x48\n#\t0x48\tmain.main+0x1\t/app/main.go:9\n";
  const auto answer = memory_of({text});
  EXPECT_STREQ(answer["goroutines"][0]["function"].GetString(), "main.poll.func1");
  EXPECT_STREQ(answer["goroutines"][0]["created_by"].GetString(), "main.poll");
  EXPECT_STREQ(answer["goroutines"][0]["wait_on"].GetString(), "timer");
  EXPECT_THAT(run_longpole({"profile", folder_.add("dump", text)}).out,
              testing::ContainsRegex("900.*main.poll.func1"));
  EXPECT_THAT(warning_codes(memory_of({text.substr(0, text.find("1 @ 0x48"))})),
              testing::ElementsAre("truncated"));
}

}  // namespace
}  // namespace longpole
