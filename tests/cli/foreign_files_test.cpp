// Files that were made from a recording are named, with what to give instead.
#include <gmock/gmock.h>

#include "support/files.h"
#include "support/run_longpole.h"

namespace longpole {
namespace {

using testing::AllOf;
using testing::HasSubstr;

void expect_named(const std::string& file, const std::string& name, const std::string& instead) {
  for (const char* command : {"latency", "memory", "profile", "info"}) {
    const Outcome outcome = run_longpole({command, file});
    EXPECT_EQ(outcome.exit_code, 1);
    EXPECT_THAT(outcome.err, AllOf(HasSubstr(name), HasSubstr(instead))) << command;
  }
}

TEST(ForeignFile, FromDotnetTraceLeadsToItsNettrace) {
  const TempFolder folder;
  expect_named(
      folder.add("a", R"({"exporter": "Some.Library@3.1", "name": "app", "activeProfileIndex": 0, )"
                      R"("$schema": "https://www.speedscope.app/file-format-schema.json", "shared": {}})"),
      "is speedscope JSON", ".nettrace");
  expect_named(folder.add("b", R"({"otherData": { "name": "app" }, "traceEvents": [{"ph": "B"}]})"),
               "is Chromium trace JSON", ".nettrace");
}

TEST(ForeignFile, ThatWeWroteLeadsToItsSource) {
  const TempFolder folder;
  const std::string file = folder.path() / "file";
  const std::vector<std::pair<std::string, std::string>> formats{{"speedscope", "is speedscope JSON"},
                                                                 {"chrome", "is Chromium trace JSON"},
                                                                 {"folded", "is a list of folded stacks"},
                                                                 {"sqlite", "is an SQLite database"}};
  for (const auto& [format, name] : formats) {
    ASSERT_EQ(run_longpole({"export", shop_trace(), "--format", format, "-o", file}).exit_code, 0);
    expect_named(file, name, "that it was made from");
  }
  ASSERT_EQ(run_longpole({"report", shop_trace(), "-o", file}).exit_code, 0);
  expect_named(file, "is a page from `longpole report`", "that it was made from");
  expect_named(folder.add("answer", run_longpole({"memory", shop_trace(), "--json"}).out),
               "is JSON that longpole printed", "that it was made from");
  expect_named(LONGPOLE_ROOT "/tests/stored/0.1.0/20261226T084551493Z-shop-latency-fe8d80.json",
               "summary of a snapshot", "ends in .trace or .nettrace,");
}

TEST(ForeignFile, FromADebugPageOfGoLeadsToItsOtherForm) {
  const TempFolder folder;
  for (const char* text : {"threadcreate profile: total 4\n", "--- mutex:\n"})
    expect_named(folder.add("page", text), "a Go profile as text", "without ?debug=");
}

}  // namespace
}  // namespace longpole
