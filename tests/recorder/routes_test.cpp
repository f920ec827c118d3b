#include "recorder/server/routes.h"

#include <gmock/gmock.h>
#include <sys/stat.h>

#include "support/files.h"
#include "support/run_longpole.h"

namespace longpole {
namespace {

using testing::HasSubstr;
using testing::Not;

class SnapshotRoutes : public testing::Test {
 protected:
  Routes routes_with(const std::string& token, bool is_loopback) {
    return {{&target_}, store_, {token.empty() ? "" : folder_.add("token", token), is_loopback}};
  }

  static HttpResponse ask(Routes& routes, HttpRequest request, std::optional<uid_t> user = ::geteuid()) {
    request.find_sender = [user] { return user; };
    return routes.answer(request);
  }

  std::filesystem::path new_name(const char* target) {
    return store_.new_path(target, WallTime{}, TriggerKind::http).concat(".trace");
  }

  TempFolder folder_;
  SnapshotStore store_{folder_.path() / "out", 1 << 20};
  TargetStatus target_{"shop one"};
};

TEST_F(SnapshotRoutes, ServeOnlyTheStoresOwnFiles) {
  const std::string secret = folder_.add("secret", "x");
  const std::filesystem::path ours = new_name("a");
  const std::filesystem::path link = new_name("link");
  const std::filesystem::path pipe = new_name("pipe");
  write_file(ours, "trace");
  write_file(folder_.path() / new_name("outside").filename(), "x");
  folder_.add("out/notes.json", "x");
  std::filesystem::create_symlink(secret, link);
  ASSERT_EQ(::mkfifo(pipe.c_str(), 0600), 0);

  Routes routes = routes_with("", true);
  for (const std::string name : {ours.filename(), ours.stem()})
    EXPECT_TRUE(ask(routes, {"GET", "/snapshots/" + name}).file.is_open()) << name;
  for (const std::string& name : std::vector<std::string>{
           "../secret", "%2e%2e%2fsecret", secret, "notes.json", ".", "..", link.filename(), pipe.filename(),
           "../" + new_name("outside").filename().string(), "../out/" + ours.filename().string(),
           ours.filename().string() + std::string("\0x", 2)}) {
    EXPECT_EQ(ask(routes, {"GET", "/snapshots/" + name}).status, 404) << name;
  }
  const std::string list = ask(routes, {"GET", "/snapshots"}).body;
  EXPECT_THAT(list, testing::AllOf(HasSubstr(R"("count":1,)"), HasSubstr(ours.filename().string())));
  EXPECT_EQ(ask(routes, {"DELETE", "/snapshots/" + ours.filename().string()}).status, 405);
}

TEST_F(SnapshotRoutes, NeedTheTokenButMetricsAndHealthDoNot) {
  for (const bool is_loopback : {false, true}) {
    Routes routes = routes_with("\xef\xbb\xbfsesame\r\n", is_loopback);
    for (const char* wrong :
         {"", "Bearer", "Bearer ", "Bearer sesam", "Bearer sesamesesame", "Basic sesame", "sesame"}) {
      EXPECT_EQ(ask(routes, {"GET", "/snapshots", wrong}).status, 401) << wrong;
      EXPECT_EQ(ask(routes, {"POST", "/snapshots?token=sesame", wrong}).status, 401) << wrong;
      EXPECT_EQ(ask(routes, {"GET", "/snapshots/missing", wrong}).status, 401) << wrong;
    }
    EXPECT_EQ(ask(routes, {"GET", "/snapshots", "bearer sesame", "shop.example"}).status, 200);
    EXPECT_EQ(ask(routes, {"GET", "/metrics"}).status, 200);
    EXPECT_EQ(ask(routes, {"GET", "/healthz"}).status, 200);
  }
}

TEST_F(SnapshotRoutes, WithoutATokenAreForLoopbackAndNotForWebPages) {
  EXPECT_EQ(routes_with("", false).answer({"GET", "/snapshots", "Bearer "}).status, 401);
  Routes routes = routes_with("", true);
  for (const char* host : {"localhost:9464", "127.0.0.1", "[::1]:9464"})
    EXPECT_EQ(ask(routes, {"GET", "/snapshots", "", host}).status, 200) << host;
  EXPECT_EQ(ask(routes, {"GET", "/snapshots", "", "rebound.example:9464"}).status, 403);
  EXPECT_EQ(ask(routes, {"POST", "/snapshots", "", "localhost", "https://page.example"}).status, 403);
}

TEST_F(SnapshotRoutes, WithoutATokenAreForOurUserAndRoot) {
  Routes routes = routes_with("", true);
  EXPECT_EQ(ask(routes, {"GET", "/snapshots"}, 0).status, 200);
  EXPECT_EQ(ask(routes, {"GET", "/snapshots"}, ::geteuid() + 1).status, 403);
  EXPECT_EQ(ask(routes, {"GET", "/snapshots"}, std::nullopt).status, 403);
  Routes with_token = routes_with("sesame", true);
  EXPECT_EQ(ask(with_token, {"GET", "/snapshots", "Bearer sesame"}, ::geteuid() + 1).status, 200);
}

TEST_F(SnapshotRoutes, ShareOneSnapshotAmongThoseWhoAskAndLimitThem) {
  Routes routes = routes_with("", true);
  EXPECT_EQ(ask(routes, {"POST", "/snapshots"}).status, 503);
  target_.is_recording = true;
  EXPECT_EQ(ask(routes, {"POST", "/snapshots?target=other"}).status, 404);
  const HttpResponse first = ask(routes, {"POST", "/snapshots?target=shop%20one"});
  const SnapshotOrder order = target_.orders.take();
  const HttpResponse second = ask(routes, {"POST", "/snapshots"});
  EXPECT_FALSE(target_.orders.take());
  EXPECT_FALSE(first.later());
  order->set_value("a.trace");
  EXPECT_THAT(first.later().value().body, HasSubstr(R"("name":"a.trace","summary":"a.json")"));
  EXPECT_EQ(second.later().value().status, 200);

  const HttpResponse dropped = ask(routes, {"POST", "/snapshots"});
  target_.orders.take();
  EXPECT_EQ(dropped.later().value().status, 503);
  for (std::size_t asked = 4; asked < Routes::kOrdersAMinute; ++asked)
    EXPECT_TRUE(ask(routes, {"POST", "/snapshots"}).later);
  EXPECT_EQ(ask(routes, {"POST", "/snapshots"}).status, 429);
}

TEST_F(SnapshotRoutes, HaveTheirMistakesNamedAtTheStartWithoutAnySecret) {
  const HttpServer other({"127.0.0.1", "0"});
  const auto refusal = [&](std::vector<std::string> arguments, int exit_code) {
    arguments.insert(arguments.begin(), {"record", "--out", store_.folder(), "no-such-process"});
    const Outcome outcome = run_longpole(arguments);
    EXPECT_EQ(outcome.exit_code, exit_code) << outcome.err;
    EXPECT_THAT(outcome.out + outcome.err, Not(HasSubstr("sesame")));
    return outcome.err;
  };
  EXPECT_THAT(refusal({"--listen", other.address()}, 1),
              HasSubstr(other.address() + ": Address already in use"));
  EXPECT_THAT(refusal({"--listen", "localhost"}, 2), HasSubstr("Give a port"));
  EXPECT_THAT(refusal({"--listen", "0", "--token-file", "absent"}, 1), HasSubstr("absent: No such file"));
  EXPECT_THAT(refusal({"--listen", "0", "--token-file", folder_.add("t", "\n")}, 1), HasSubstr("one word"));
  EXPECT_THAT(refusal({"--listen", "0", "--token-file", folder_.add("t", "open sesame")}, 1),
              HasSubstr("one word"));
  EXPECT_THAT(refusal({"--on-snapshot", "curl -u me:sesame"}, 2), HasSubstr("No shell reads it"));
  EXPECT_THAT(refusal({"me:sesame@host"}, 2), HasSubstr("needs a port"));
}

}  // namespace
}  // namespace longpole
