#include "recorder/snapshots/snapshot_hook.h"

#include <fcntl.h>
#include <gmock/gmock.h>

#include "base/file_descriptor.h"
#include "host/process.h"
#include "support/files.h"

namespace longpole {
namespace {

class OnSnapshot : public testing::Test {
 protected:
  // Returns once each run has ended. The script's $here is its folder.
  void run(const std::string& script, Nanos time_limit, const std::vector<std::string>& snapshots) {
    const std::string program = folder_.add("hook", "#!/bin/sh\nhere=$(dirname \"$0\")\n" + script);
    std::filesystem::permissions(program, std::filesystem::perms::owner_all);
    SnapshotHook hook(program, time_limit, log_);
    for (const std::string& snapshot : snapshots) hook.submit({&target_, snapshot, "summary"});
  }

  std::string warning() { return log_.take({}).at(0).warnings.entries().at(0).message; }

  TempFolder folder_;
  RecorderLog log_;
  TargetStatus target_{"shop"};
};

TEST_F(OnSnapshot, GetsThePathsAsTheyAreAndNoneOfOurFiles) {
  const FileDescriptor inheritable(::open(folder_.add("connection", "").c_str(), O_RDONLY));
  run(R"(printf '[%s]' "$@" >>"$here/arguments"; ls -l /proc/$$/fd >"$here/open")", 60 * kSecond,
      {"a 'b'\n$(c);*", "-rf"});
  EXPECT_EQ(read_file(folder_.path() / "arguments"), "[a 'b'\n$(c);*][summary][./-rf][summary]");
  EXPECT_THAT(
      read_file(folder_.path() / "open"),
      testing::AllOf(testing::HasSubstr("/dev/null"), testing::Not(testing::HasSubstr("connection"))));
  EXPECT_EQ(target_.hooks_failed, 0);
}

TEST_F(OnSnapshot, ThatFailsIsReportedAndRunAgainForTheNext) {
  run(R"([ "$1" = second ] || exit 7; echo ran >"$here/second")", 60 * kSecond, {"first", "second"});
  EXPECT_THAT(warning(), testing::HasSubstr("for first, it exited with 7"));
  EXPECT_EQ(read_file(folder_.path() / "second"), "ran\n");
  EXPECT_EQ(target_.hooks_failed, 1);
}

TEST_F(OnSnapshot, ThatHangsIsKilledWithWhatItStarted) {
  run(R"(trap '' TERM; sleep 600 & echo $! >"$here/child"; wait)", 2 * kSecond, {"first"});
  EXPECT_THAT(warning(), testing::HasSubstr("ran out of time"));
  const std::optional<Process> child =
      find_process(ProcessId{std::stoi(read_file(folder_.path() / "child"))});
  for (const Nanos deadline = monotonic_now() + 60 * kSecond; child && !child->has_exited();)
    ASSERT_LT(monotonic_now(), deadline);
}

}  // namespace
}  // namespace longpole
