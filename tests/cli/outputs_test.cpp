// No file that we write spoils an input or another output, and no message gives a secret away.
#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "base/text.h"
#include "support/files.h"
#include "support/run_longpole.h"

namespace longpole {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::Not;

class Outputs : public testing::Test {
 protected:
  // Runs a script in the folder, where "$LP" is longpole. Nothing listens on port 1.
  [[nodiscard]] Outcome shell(const std::string& script) const {
    return run_longpole({},
                        "cd " + shell_word(folder_.path().string()) + "; run() { LP=$1; " + script +
                            "; }; at=$OLDPWD; inside() { (run \"$1\") >$at/out 2>$at/err; exit; }; inside");
  }
  [[nodiscard]] std::string content_of(const char* name) const { return read_file(folder_.path() / name); }

  void expect_refused(const std::string& script, const std::string& cause) const {
    const Outcome outcome = shell(script);
    EXPECT_EQ(outcome.exit_code, 2) << script;
    EXPECT_THAT(outcome.err, HasSubstr(cause)) << script;
    EXPECT_EQ(content_of("a.trace"), trace_) << script;
  }

  TempFolder folder_;
  std::string trace_ = read_file(shop_trace());
  std::string file_ = folder_.add("a.trace", trace_);
};

TEST_F(Outputs, AreNeverAnInput) {
  for (const char* script :
       {"$LP latency a.trace --save a.trace", "$LP memory - --save ./a.trace <a.trace",
        "ln -f a.trace hard; $LP profile a.trace --save hard",
        "ln -sf a.trace soft; $LP report a.trace -o soft", "$LP export . --format chrome -o a.trace",
        "$LP latency a.trace >>a.trace", "$LP export a.trace --format chrome -o /dev/stdout >>a.trace",
        "$LP latency localhost:1 --ca-file a.trace --save a.trace",
        "echo 'A: b' >headers; $LP watch localhost:1 --header @headers --log headers"}) {
    expect_refused(script, "which is being read");
  }
  expect_refused("gzip -1 <a.trace >z.gz; cp z.gz before; $LP latency z.gz --save z.gz", "--save names z.gz");
  EXPECT_EQ(content_of("z.gz"), content_of("before"));
}

TEST_F(Outputs, AreNeverTheSummaryOfASnapshotThatIsRead) {
  folder_.add("a.json", R"({"type":"summary","snapshot":"a.trace"})");
  expect_refused("$LP export a.trace --format chrome -o a.json", "-o names a.json");
  folder_.add("a.json", "an earlier export");
  EXPECT_EQ(shell("$LP export a.trace --format chrome -o a.json").exit_code, 0);
}

TEST_F(Outputs, AreNeverEachOther) {
  for (const char* script :
       {"$LP watch localhost:1 --log f --save f", "$LP watch localhost:1 --log f --save f.4",
        "$LP export a.trace --format chrome --save x -o ./x", "$LP report a.trace --save x -o x",
        "ln -sf y dangling; $LP watch localhost:1 --log dangling --save y", "$LP latency a.trace --save g >g",
        "$LP watch localhost:1 --log g >>g",
        "set -o pipefail; $LP latency a.trace --save /dev/stdout | cat"}) {
    expect_refused(script, "name the same file");
  }
  EXPECT_FALSE(fs::exists(folder_.path() / "f"));
  EXPECT_EQ(shell("$LP export a.trace --format chrome --save /dev/null -o /dev/null").exit_code, 0);
}

TEST_F(Outputs, ALogIsAddedOnlyToALog) {
  expect_refused("$LP watch localhost:1 --log a.trace", "not a watch log");
  expect_refused("echo notes >new.2; $LP watch localhost:1 --log new", "new.2");
  const std::string log = shell_word((fs::path(LONGPOLE_ROOT) / "tests/stored/0.1.0/gc.log").string());
  expect_refused("gzip <" + log + " >log.gz; $LP watch localhost:1 --log log.gz", "compressed");
  EXPECT_THAT(shell("cat " + log + " >log; $LP watch localhost:1 --log log").err,
              HasSubstr("cannot connect"));
}

TEST_F(Outputs, ADescriptorIsWrittenAsItWasOpened) {
  const std::string folded = shell("$LP export a.trace --format folded").out;
  ASSERT_THAT(folded, HasSubstr("main."));
  EXPECT_EQ(shell("echo first >f; $LP export a.trace --format folded -o /dev/stdout >>f && "
                  "$LP export a.trace --format folded -o /dev/fd/7 7>>f")
                .exit_code,
            0);
  EXPECT_EQ(content_of("f"), "first\n" + folded + folded);
}

TEST_F(Outputs, AreNeverGivenAClosedStandardDescriptor) {
  EXPECT_EQ(shell("$LP export a.trace --format sqlite -o a.db <&- >&- 2>&-").exit_code, 0);
  EXPECT_EQ(shell("sqlite3 a.db 'pragma integrity_check; select count(*) from requests'").out, "ok\n640\n");
  const Outcome lost = shell("$LP export a.trace --format sqlite >&-");
  EXPECT_EQ(lost.exit_code, 1);
  EXPECT_THAT(lost.err, HasSubstr("cannot write to standard output"));
}

TEST_F(Outputs, SuggestNoCommandForBytesThatAreGone) {
  for (const char* script :
       {"$LP latency - <a.trace", "$LP latency /dev/stdin <a.trace", "$LP latency <(cat a.trace)"})
    EXPECT_THAT(shell(script).out, testing::AllOf(HasSubstr("--save"), Not(HasSubstr("--request 221"))))
        << script;
  EXPECT_THAT(shell("$LP latency <(cat a.trace) --save kept").out,
              HasSubstr("longpole latency kept --request 221"));
  EXPECT_THAT(shell("$LP report <(cat a.trace) -o -").out, Not(HasSubstr(R"("arguments":"/dev/fd)")));
}

TEST_F(Outputs, QuoteNoSecretOfAMistypedCommand) {
  for (const char* arguments :
       {"latency me:sesame@host", "latency 'me:open sesame@host:1'",
        "memory 'host/debug/pprof/?token=sesame'", "info a.trace http://me:sesame@localhost:1",
        "diff a.trace a.trace 'localhost:1/?token=sesame'",
        "info a.trace --header 'Authorization: Bearer sesame'", "latency a.trace '--heder=X-Key: sesame'",
        "record localhost:1 --header Authorization: sesame", "record 'host?token=sesame'",
        "http://me:sesame@localhost:1", "latency 'localhost:1/?seconds=3;token=sesame'"}) {
    const Outcome outcome = shell(std::string("$LP ") + arguments);
    EXPECT_EQ(outcome.exit_code, 2) << arguments;
    EXPECT_THAT(outcome.out + outcome.err, Not(HasSubstr("sesame"))) << arguments;
  }
  EXPECT_THAT(shell("$LP latency me:sesame@host").err, HasSubstr("needs a port"));
}

TEST_F(Outputs, CallAShortageByItsName) {
  // No thread can have a stack this large.
  const Outcome outcome = shell("ulimit -s $((1 << 40)); $LP latency localhost:1");
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.err, testing::AllOf(HasSubstr("cannot start a thread"), Not(HasSubstr("fault"))));
}

}  // namespace
}  // namespace longpole
