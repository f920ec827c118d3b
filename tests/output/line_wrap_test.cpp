#include "output/text/line_wrap.h"

#include <gmock/gmock.h>

#include "base/text.h"
#include "output/text/ascii_text.h"

namespace longpole {
namespace {

TEST(TextWidth, IsInColumns) {
  EXPECT_EQ(text_width("GET /世界"), 9);
  EXPECT_EQ(text_width("cafe\u0301"), 4);
  EXPECT_EQ(text_width("🚀█…"), 4);
  EXPECT_EQ(shorten("一二三四五六七八九十", 10), "一…八九十");
}

TEST(WrapLines, GoesOnUnderTheCellOrMovesIt) {
  EXPECT_EQ(wrap_lines("fits  as   it is\n\n", 20), "fits  as   it is\n\n");
  EXPECT_EQ(wrap_lines("12 ms  one two three four five six seven\n", 36),
            "12 ms  one two three four five six\n"
            "         seven\n");
  EXPECT_EQ(wrap_lines("GET /cart  p50 2.84 ms  p99 35.2 ms", 30),
            "GET /cart  p50 2.84 ms\n"
            "      p99 35.2 ms");
  EXPECT_EQ(wrap_lines("expect a p99 of near 7.68 ms.", 26), "expect a p99 of near\n7.68 ms.");
}

TEST(WrapLines, CountsColumnsAndNotColour) {
  EXPECT_EQ(wrap_lines("\x1b[1mone two\x1b[0m three four five six", 23),
            "\x1b[1mone two\x1b[0m three four five\nsix");
  EXPECT_EQ(wrap_lines("一二三四五六七八九十一二", 21), "一二三四五六七八九十\n一二");
}

TEST(WrapLines, PartsALongNameButNothingThatIsCopied) {
  EXPECT_EQ(wrap_lines("System.Threading.Tasks.Task.Run", 25), "System.Threading.Tasks.\nTask.Run");
  EXPECT_EQ(wrap_lines("All causes:  longpole latency a.trace --endpoint 'GET  /a, b.'", 30),
            "All causes:\n  longpole latency a.trace \\\n    --endpoint 'GET  /a, b.'");
  EXPECT_EQ(wrap_lines("Save one: curl -o app.trace http://HOST", 20),
            "Save one:\ncurl -o app.trace \\\n  http://HOST");
  EXPECT_EQ(wrap_lines("in /var/lib/longpole/a-long-name.trace", 20),
            "in\n/var/lib/longpole/a-long-name.trace");
  EXPECT_EQ(wrap_lines("longpole says why p99 is high.", 21), "longpole says why p99\nis high.");
}

TEST(AsAscii, KeepsNamesDistinctAndShellWordsTheSame) {
  EXPECT_EQ(as_ascii("█░ 5 µs → GET /世🚀"), "#= 5 us -> GET /\\u4e16\\U0001f680");
  EXPECT_EQ(as_ascii("it's --app " + shell_word("µ'\\ →")), R"(it's --app $'\xc2\xb5\x27\x5c \xe2\x86\x92')");
  EXPECT_EQ(as_ascii(shell_word("é\n")), R"($'\xc3\xa9\n')");
}

}  // namespace
}  // namespace longpole
