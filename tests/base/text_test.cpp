#include "base/text.h"

#include <gmock/gmock.h>

namespace longpole {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(Printable, LeavesNothingThatActsOnATerminal) {
  const std::string right_to_left{'\xe2', '\x80', '\xae'};
  for (const std::string& harmful : {std::string("\x1b"), std::string("\r"), std::string("\n"),
                                     std::string("\xc2\x9b"), std::string("\xff"), right_to_left}) {
    EXPECT_THAT(printable("a" + harmful + "z"), Not(HasSubstr(harmful)));
  }
  EXPECT_EQ(printable("GET /café 世界"), "GET /café 世界");
}

TEST(ShellWord, QuotesOnlyWhatNeedsIt) {
  EXPECT_EQ(shell_word("dir/app.trace"), "dir/app.trace");
  EXPECT_EQ(shell_word("GET /$(id)"), "'GET /$(id)'");
  EXPECT_EQ(shell_word(""), "''");
}

TEST(Text, CountsAndShortens) {
  EXPECT_EQ(counted(1, "request"), "1 request");
  EXPECT_EQ(counted(1'234'567, "request"), "1,234,567 requests");
  EXPECT_EQ(text_width(shorten("ééééééééééééééééééé", 9)), 9);
  EXPECT_EQ(valid_utf8("a\xffz"), "a\xef\xbf\xbdz");
}

}  // namespace
}  // namespace longpole
