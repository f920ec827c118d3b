#include <gtest/gtest.h>

#include "io/chunk_queue.h"
#include "runtimes/go/live/endpoint.h"
#include "runtimes/go/live/lag_guard.h"

namespace longpole::go {
namespace {

std::string trace_url(std::string_view text) {
  return parse_pprof_endpoint(text).value().page("trace").to_string();
}

TEST(PprofEndpoint, IsFoundFromEverySpelling) {
  for (const char* text : {"localhost:6060", ":6060", "HTTP://localhost:6060/", "localhost:6060/debug/pprof",
                           "localhost:6060/debug/pprof/", "http://localhost:6060/debug/pprof/trace?seconds=5",
                           "localhost:6060/debug/pprof/heap"}) {
    EXPECT_EQ(trace_url(text), "http://localhost:6060/debug/pprof/trace") << text;
  }
  EXPECT_EQ(trace_url("https://example.test/admin"), "https://example.test/admin/debug/pprof/trace");
  EXPECT_EQ(trace_url("http://[::1]:81/ops/pprof/"), "http://[::1]:81/ops/pprof/trace");
}

TEST(PprofEndpoint, IsNotMadeOfAFilesName) {
  for (const char* text :
       {"app.trace", "-", "/tmp/a:1", "trace-10:30.out", "host:70000", "ftp://host:21", "a b:80"}) {
    EXPECT_FALSE(parse_pprof_endpoint(text).has_value()) << text;
  }
}

TEST(PprofEndpoint, TakesSecondsAndKeepsSecretsOutOfMessages) {
  const PprofEndpoint endpoint =
      parse_pprof_endpoint("http://me:p%40ss@host:1/debug/pprof/trace?token=t&seconds=1.5").value();
  EXPECT_EQ(endpoint.duration, 1500 * kMillisecond);
  EXPECT_EQ(endpoint.base.credentials, "me:p@ss");
  EXPECT_EQ(endpoint.page("trace", "seconds=9").query, "seconds=9&token=t");
  EXPECT_EQ(endpoint.page("trace").to_string(), "http://host:1/debug/pprof/trace");
  EXPECT_THROW(parse_pprof_endpoint("host:1/?seconds=soon"), UsageError);
}

TEST(PprofEndpoint, TellsAPageFromAPrefix) {
  EXPECT_EQ(trace_url("host:1/pprof/shop"), "http://host:1/pprof/shop/debug/pprof/trace");
  EXPECT_EQ(trace_url("host:1/ops/pprof/heap"), "http://host:1/ops/pprof/trace");
  EXPECT_EQ(trace_url("host:1/ops/trace"), "http://host:1/ops/trace");
  EXPECT_EQ(trace_url("host:1/debug/pprof/trace%20"), "http://host:1/debug/pprof/trace%20");
  EXPECT_EQ(parse_pprof_endpoint("host:1/debug/pprof/example.com/a.b").value().given_page, "example.com/a.b");
}

TEST(PprofEndpoint, KeepsPprofsOwnOptionsOffItsOtherPages) {
  const PprofEndpoint endpoint = parse_pprof_endpoint("host:1/debug/pprof/heap?gc=1&token=t&debug=1").value();
  EXPECT_TRUE(endpoint.forces_gc);
  EXPECT_EQ(endpoint.page("heap").query, "token=t");
  EXPECT_FALSE(parse_pprof_endpoint("host:1/debug/pprof/heap?gc=0").value().forces_gc);
}

TEST(LagGuard, AllowsAnIdleServerMoreThanABusyOne) {
  EXPECT_FALSE(LagGuard().is_behind(10 * kSecond, 6 * kSecond, 50'000'000));
  EXPECT_TRUE(LagGuard().is_behind(10 * kSecond, 4 * kSecond, 50'000'000));
  EXPECT_FALSE(LagGuard().is_behind(10 * kSecond, 4 * kSecond, 12'000));
  EXPECT_TRUE(LagGuard().is_behind(20 * kSecond, 4 * kSecond, 12'000));
}

TEST(LagGuard, ForgivesClockDriftButStillSeesAStall) {
  LagGuard guard;
  constexpr Nanos kWeek = kSecond * 3600 * 24 * 7;
  const auto covered = [](Nanos elapsed) { return elapsed - elapsed / 10'000; };
  for (Nanos elapsed = 0; elapsed <= kWeek; elapsed += 10 * kSecond) {
    ASSERT_FALSE(guard.is_behind(elapsed, covered(elapsed), elapsed / 1000)) << elapsed;
  }
  EXPECT_TRUE(guard.is_behind(kWeek + 6 * kSecond, covered(kWeek), kWeek / 1000));
}

TEST(ChunkQueue, RefusesRatherThanWaitsWhenFull) {
  ChunkQueue queue(5);
  EXPECT_TRUE(queue.push(as_bytes("abc")));
  EXPECT_FALSE(queue.push(as_bytes("def")));
  EXPECT_EQ(as_text(queue.pop()), "abc");
  EXPECT_TRUE(queue.push(as_bytes("def")));
  queue.close();
  EXPECT_EQ(as_text(queue.pop()), "def");
  EXPECT_TRUE(queue.pop().empty());
}

}  // namespace
}  // namespace longpole::go
