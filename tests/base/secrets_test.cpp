#include "base/secrets.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "base/error.h"
#include "base/warnings.h"

namespace longpole {
namespace {

using Rewrites = std::vector<std::pair<std::string, std::string>>;

TEST(Secrets, AreTakenOutOfAnythingLikeAUrl) {
  for (const auto& [given, safe] :
       Rewrites{{"cannot read me:pw@host: no such file", "cannot read ***@host: no such file"},
                {"see 'http://me:pw@host:1/a?token=t&b'.", "see 'http://***@host:1/a?***'."},
                {"token@host:6060", "***@host:6060"},
                {"https://token@host/a@v1", "https://***@host/a@v1"},
                {"http://me:p/w@host:1", "http://***@host:1"},
                {"http://me:p?w@host:1", "http://***"},
                {"http://host:1/?to=a@b&token=t", "http://host:1/?***"},
                {"host:1?token", "host:1?***"},
                {R"(<a href="/login?token=t">Found</a>.)", R"(<a href="/login?***>.)"},
                {"/back#access_token=t", "/back#***"}}) {
    EXPECT_EQ(without_secrets(given), safe);
  }
}

TEST(Secrets, AreNotSeenInOrdinaryText) {
  for (const char* text :
       {"497@c0ffee", "GET /users/{id?}", "example.com/a@v1.2.3/b.go:12", "why? 10:30", "'(?=x'",
        "curl 'http://HOST:6060/debug/pprof/trace?seconds=10'", "C#", "--header @FILE"}) {
    EXPECT_EQ(without_secrets(text), text);
  }
}

TEST(Secrets, NeverEnterAnErrorOrAWarning) {
  const Error error("at http://me:pw@host:1", "Try /a?token=t");
  EXPECT_EQ(error.what() + (" " + error.next_step()), "at http://***@host:1 Try /a?***");
  Warnings warnings;
  warnings.add(Warning::file_skipped, "me:pw@host");
  EXPECT_TRUE(warnings.entries().front().message.ends_with("(***@host)"));
}

TEST(Secrets, AreTakenOutOfOurArguments) {
  for (const auto& [given, safe] : Rewrites{{"Authorization: Bearer t", "Authorization: ***"},
                                            {"--heder=X-Key: t", "--heder=X-Key: ***"},
                                            {"me:pass word@host:1", "***@host:1"},
                                            {"GET /cart=2s", "GET /cart=2s"}}) {
    EXPECT_EQ(argument_without_secrets(given), safe);
  }
}

TEST(Secrets, ThatAServerRepeatsAreHiddenWhole) {
  const std::vector<std::string> sent{"abcd", "", "abcdefgh", "no"};
  EXPECT_EQ(without_echoes("no such token abcdefgh or abcd", sent), "no such token *** or ***");
}

TEST(Secrets, InACommandLineGoWithItsArguments) {
  for (const auto& [given, safe] :
       Rewrites{{"/usr/bin/dotnet /app/Shop.dll --password pw a.dll", "/usr/bin/dotnet /app/Shop.dll"},
                {R"("C:\Program Files\dotnet.exe"  "C:\a b\Shop.dll" pw)",
                 R"("C:\Program Files\dotnet.exe"  "C:\a b\Shop.dll")"},
                {"/app/Shop key=pw.dll", "/app/Shop"},
                {"/app/Shop", "/app/Shop"},
                {"", ""}}) {
    EXPECT_EQ(without_arguments(given), safe);
  }
}

}  // namespace
}  // namespace longpole
