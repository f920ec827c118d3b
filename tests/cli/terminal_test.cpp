// Text fits the terminal and the locale, and data ignores both.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <sstream>

#include "base/text.h"
#include "support/files.h"
#include "support/run_longpole.h"
#include "support/text_trace.h"

namespace longpole {
namespace {

using testing::HasSubstr;
using Words = std::vector<std::string>;

Words lines_in(const std::string& text) {
  Words lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

bool is_all_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
}

std::string shop_files() {
  return "cp " + shell_word(shop_trace().string()) +
         " a.trace; cp " LONGPOLE_ROOT "/tests/stored/0.1.0/gc.log .; ";
}

std::vector<Words> commands_with_text() {
  return {{"latency", "a.trace"},
          {"latency", "a.trace", "--request", "slowest"},
          {"memory", "gc.log"},
          {"memory", "gc.log", "--all"},
          {"profile", "a.trace", "--tree", "--type", "wall"},
          {"diff", "a.trace", "a.trace"},
          {"events", "a.trace", "--until", "1ms", "--no-stacks"},
          {"info", "gc.log"},
          {"record", "--help"},
          {"latency", "gc.log"}};
}

std::string trace_of_wide_names() {
  std::string script;
  int task = 0;
  for (const std::string name : {"世界", "日本", "it's-µ", "abcd", "東京大阪", "e"}) {
    ++task;
    script += fmt::format("{0}0 1 begin {0} {1}\n{0}{2} 1 end {0}\n", task, name, 8 - task);
  }
  return encode_text_trace(script + "70 1 block sync @ main.世界\n80 2 wake 1\n");
}

TEST(Terminal, InTheCLocaleGetsOnlyAscii) {
  for (const Words& command : commands_with_text()) {
    const Outcome outcome = run_longpole(command, shop_files() + "LC_ALL=C");
    EXPECT_NE(outcome.out + outcome.err, "");
    EXPECT_TRUE(is_all_ascii(outcome.out + outcome.err)) << outcome.out << outcome.err;
  }
}

TEST(Terminal, TakesUtf8ByTheLocalesNameOrWithoutOne) {
  const Words command{"latency", shop_trace()};
  for (const char* locale : {"env -i", "env -i LANG=xx_YY.utf8", "env -i LANG=C LC_CTYPE=UTF-8"})
    EXPECT_THAT(run_longpole(command, locale).out, HasSubstr("└ the holder")) << locale;
  EXPECT_THAT(run_longpole(command, "env -i LANG=de_DE.ISO-8859-1").out, HasSubstr("\\ the holder"));
}

TEST(Terminal, ThatIsNarrowGetsEveryWordInLinesThatFit) {
  const auto letters = [](std::string text) {
    std::erase_if(text, [](unsigned char byte) { return std::isalnum(byte) == 0; });
    return text;
  };
  for (const Words& command : commands_with_text()) {
    const Outcome wide = run_longpole(command, shop_files() + "env -i");
    const Outcome narrow = run_longpole(command, shop_files() + "env -i COLUMNS=50");
    EXPECT_EQ(letters(narrow.out + narrow.err), letters(wide.out + wide.err));
    for (const std::string& line : lines_in(narrow.out + narrow.err)) {
      const bool is_one_url = line.starts_with("  'http://");
      EXPECT_TRUE(is_one_url || text_width(line) <= 50) << line;
    }
  }
}

TEST(Terminal, IsAskedForItsWidth) {
  const TempFolder folder;
  const std::string in_terminal =
      folder.add("in-terminal", R"(NO_COLOR=1 script -qec "stty cols 44; ${*@Q}" /dev/null)");
  const Outcome outcome = run_longpole({"latency", shop_trace()}, "env -u COLUMNS bash " + in_terminal);
  EXPECT_THAT(outcome.out, HasSubstr("  The slowest 10 take 26.5 ms longer than\r\n    typical ones:"));
}

TEST(Terminal, ShowsWideNamesInColumns) {
  const TempFolder folder;
  const Words command{"latency", folder.add("a.trace", trace_of_wide_names())};
  const std::string in_utf8 = run_longpole(command, "env -i").out;
  EXPECT_THAT(in_utf8, HasSubstr("\nabcd                    1  "));
  EXPECT_THAT(in_utf8, HasSubstr("\n東京大阪                1  "));
  const std::string in_ascii = run_longpole(command, "env -i LC_ALL=C").out;
  EXPECT_THAT(in_ascii, HasSubstr("\nabcd                             1  "));
  EXPECT_THAT(in_ascii, HasSubstr("\n\\u6771\\u4eac\\u5927\\u962a         1  "));
}

TEST(Terminal, GetsCommandsThatCanBePasted) {
  const TempFolder folder;
  const std::string file = folder.add("it's 5 µs → é.trace", trace_of_wide_names());
  const std::string text = run_longpole({"latency", file}, "LC_ALL=C COLUMNS=30").out;
  std::string command = text.substr(text.rfind("  longpole latency"));
  command.pop_back();
  EXPECT_TRUE(contains(command, " \\\n") && is_all_ascii(command)) << command;
  // The binary's path comes after the command, as its last argument.
  const Outcome pasted = run_longpole({}, "longpole() { \"${@: -1}\" \"${@:1:$#-1}\" --json; }; " + command);
  EXPECT_THAT(pasted.out, HasSubstr(R"("name":"\u4E16\u754C")")) << pasted.err;
}

TEST(Terminal, ChangesNoData) {
  const TempFolder folder;
  const std::string file = folder.add("é.trace", trace_of_wide_names());
  for (const Words& command : {Words{"latency", file, "--json"}, Words{"events", file, "--json"},
                               Words{"export", file, "--format", "chrome"}, Words{"report", file, "-o", "-"},
                               Words{"export", file, "--format", "folded", "--type", "wall"}}) {
    const std::string data = run_longpole(command, "LC_ALL=C COLUMNS=30").out;
    EXPECT_TRUE(contains(data, command.back() == "wall" ? "main.世界" : "\\u4E16\\u754C")) << command[0];
    EXPECT_TRUE(data == run_longpole(command, "env -i").out) << command[0];
  }
}

}  // namespace
}  // namespace longpole
