#include <gmock/gmock.h>

#include <array>
#include <functional>

#include "runtimes/dotnet/requests/request_tracer.h"
#include "runtimes/dotnet/wire/in_order.h"
#include "support/files.h"
#include "support/parsed_json.h"
#include "support/request_script.h"
#include "support/run_longpole.h"

namespace longpole {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

std::string name_of(const dotnet::RouteTable& routes, EndpointId endpoint) {
  return routes.endpoints().at(index_of(endpoint)).name;
}

Outcome latency(RequestScript& script, const std::string& flag = "--json") {
  const TempFolder folder;
  return run_longpole({"latency", folder.add("script.nettrace", script.bytes()), flag});
}

TEST(Routes, ATemplateIsRebuiltFromThePathAndItsValues) {
  struct Case {
    const char* path;
    const char* values;
    const char* name;
  };
  for (const Case& each : std::initializer_list<Case>{
           {"/", "", "GET /"},
           {"/v2/items/", "", "GET /v2/items"},
           {"/1/a/1/b/1", "[a, 1],[b, 1]", "GET /1/a/{a}/b/{b}"},
           {"/users/a%20b", "[name, a b]", "GET /users/{name}"},
           {"/users/x%5D,%5By", "[name, x],[y]", "GET /users/{name}"},
           {"/Home/Show/7", "[controller, Home],[action, Show],[id, 7]", "GET /Home/Show/{id}"},
           {"/files/a/b/c.txt", "[path, a/b/c.txt]", "GET /files/{path}"},
           {"/img/cat.png", "[name, cat],[type, png]", "GET /img/{name}.{type}"},
           {"/v1/list", "[page, 1]", "GET /v1/list"},
           {"/list/3", "[page, 3]", "GET /list/{page}"},
           {"/About", "[page, /About]", "GET /About"}}) {
    Warnings warnings;
    dotnet::RouteTable routes(warnings);
    EXPECT_EQ(name_of(routes, routes.routed("GET", dotnet::rebuild_template(each.path, each.values))),
              each.name);
  }
}

TEST(Routes, ARequestWithoutItsEventJoinsAKnownRoute) {
  Warnings warnings;
  dotnet::RouteTable routes(warnings);
  const EndpointId users = routes.routed("GET", dotnet::rebuild_template("/users/ann", "[name, ann]"));
  const EndpointId search = routes.routed("GET", dotnet::rebuild_template("/users/search", ""));
  EXPECT_EQ(routes.unrouted("GET", "/USERS/bob"), users);
  EXPECT_EQ(routes.unrouted("GET", "/users/search"), search);
  EXPECT_EQ(name_of(routes, routes.unrouted("PUT", "/carts/3f2a9c01")), "PUT /carts/{id}");
}

TEST(Routes, EndlessPathsMakeFewEndpointsAndLeaveRoomForRealOnes) {
  Warnings warnings;
  dotnet::RouteTable routes(warnings);
  const auto word = [](std::uint64_t seed) {
    std::string letters;
    for (seed = scramble(seed); letters.size() < 6; seed /= 26) letters += static_cast<char>('a' + seed % 26);
    return letters;
  };
  for (int count = 0; count < 20'000; ++count) routes.unrouted("GET", "/wiki/" + word(count));
  EXPECT_LT(routes.endpoints().size(), 50);
  for (int count = 0; count < 20'000; ++count)
    routes.unrouted(word(count % 99), "/" + word(count) + "/" + word(-count));
  EXPECT_LE(routes.endpoints().size(), dotnet::RouteTable::kMaxEndpoints);
  EXPECT_EQ(name_of(routes, routes.routed("POST", dotnet::rebuild_template("/orders/7", "[id, 7]"))),
            "POST /orders/{id}");
}

TEST(DotnetRequests, OneThatIsCutOrSpansLostEventsIsPartial) {
  RequestScript script;
  script.at(1, 1, 1).stop();
  script.at(2, 1, 2).serve();
  script.at(3, 1).dequeue(0).lose(5);
  script.at(4, 1).dequeue(0);
  script.at(5, 1, 2).stop();
  script.at(6, 1, 3).serve("/orders/7").route("[id, 7]");
  script.at(7, 1, 3).stop();
  script.at(8, 1, 4).serve();
  const WalkedRequests walked(script);
  ASSERT_EQ(walked.requests.size(), 1);
  EXPECT_EQ(walked.catalog.endpoints.at(0).name, "GET /orders/{id}");
  EXPECT_EQ(walked.catalog.partial_requests, 3);
  EXPECT_TRUE(walked.warnings.has(Warning::events_lost));
}

TEST(DotnetRequests, OneWhoseStartComesAfterItsStopIsNotStuck) {
  const auto answer_with_start_of = [](std::uint8_t request) {
    RequestScript script;
    script.at(1, 1, 1).serve().at(2, 1, 1).stop();
    script.at(10, 1, 2).stop();
    script.at(11, 2, request).serve();
    for (std::uint8_t more = 4; more < 50; ++more)
      script.at(100 * more, 1, more).serve().at(100 * more + 1, 1, more).stop();
    return latency(script, "--all").out;
  };
  EXPECT_THAT(answer_with_start_of(2), Not(HasSubstr("stuck")));
  EXPECT_THAT(answer_with_start_of(3), HasSubstr("1 stuck"));
}

TEST(DotnetRequests, OneThatSpansTwoWindowsIsPartialOnce) {
  RequestScript script;
  script.at(0, 1).window(0, 10).at(9, 1, 1).serve();
  script.at(50, 1).window(50, 60).at(51, 1, 1).stop();
  script.at(52, 1, 2).serve().at(53, 1, 2).stop();
  const WalkedRequests walked(script);
  EXPECT_EQ(walked.requests.size(), 1);
  EXPECT_EQ(walked.catalog.partial_requests, 1);
}

TEST(DotnetRequests, StreamsAreLeftOutButTheirEndpointsOtherResponsesAreNot) {
  RequestScript script;
  script.at(1, 1, 1).serve("/chat").at(900, 1, 1).respond("200", "Text/Event-Stream; charset=utf-8").stop();
  script.at(901, 1, 2).serve("/chat").at(904, 1, 2).respond("200", "application/json").stop();
  script.at(905, 1, 3).serve("/socket").at(1900, 1, 3).respond("101").stop();
  script.at(1901, 1, 4).serve("/socket").at(1902, 1, 4).respond("401").stop();
  script.at(1903, 1, 5).serve("/socket");
  const WalkedRequests walked(script);
  ASSERT_EQ(walked.requests.size(), 2);
  EXPECT_EQ(walked.requests[0].request.duration(), 3 * kMillisecond);
  EXPECT_EQ(walked.requests[1].request.duration(), kMillisecond);
  EXPECT_EQ(walked.catalog.partial_requests, 0);
  EXPECT_THAT(walked.warnings.entries(),
              testing::Contains(
                  testing::Field(&Warnings::Entry::message, HasSubstr("1 of GET /chat, 2 of GET /socket"))));
}

TEST(DotnetRequests, AGrpcMethodIsAStreamIfItsHandlerIs) {
  const std::string handlers = "App.Call Grpc.AspNetCore.Server.Internal.CallHandlers.";
  RequestScript script;
  script.at(1, 1, 1).serve("/a.B/Watch").await(1, handlers + "DuplexStreamingServerCallHandler.Handle");
  script.at(2, 1, 2).serve("/a.B/Get").await(2, handlers + "UnaryServerCallHandler.Handle");
  script.await(3, "App.Resumed System.AsyncStateMachineBox`1.MoveNext " + handlers +
                      "ServerStreamingServerCallHandler.Handle");
  script.at(3, 1, 2).respond("200", "application/grpc").stop();
  script.at(9, 1, 1).respond("200", "application/grpc").stop();
  script.at(10, 1, 3).serve("/a.B/Watch").respond("200", "application/grpc").stop();
  const WalkedRequests walked(script);
  ASSERT_EQ(walked.requests.size(), 1);
  EXPECT_EQ(walked.catalog.endpoints.at(index_of(walked.requests[0].request.endpoint)).name, "GET /a.B/Get");
}

TEST(DotnetRequests, AFileWithOnlyStreamsSaysSo) {
  RequestScript script;
  const Outcome outcome = latency(script.at(1, 1, 1).serve().at(9, 1, 1).respond("101").stop());
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.err, HasSubstr("1 stream"));
}

TEST(DotnetRequests, AFileWithoutThemSaysHowToRecordOne) {
  RequestScript script;
  const Outcome outcome = latency(script.at(1, 1).collect("App.Allocate").restart());
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("Microsoft.AspNetCore.Hosting"), HasSubstr("dotnet-trace collect"),
                                 HasSubstr("longpole memory")));
}

TEST(DotnetRequests, WithoutThePoolsEventsThereArePercentilesButNoCause) {
  RequestScript script;
  for (std::uint8_t request = 1; request <= 200; ++request) {
    script.at(100.0 * request, 1, request).start().await(request, "App.Innocent");
    script.at(100.0 * request + (request % 20 == 0 ? 50 : 2), 2, request)
        .resume(request)
        .stop()
        .continuation_end(request);
  }
  const Outcome outcome = latency(script);
  const auto answer = parse_json(outcome.out);
  EXPECT_EQ(answer["endpoints"][0]["p99_ns"].GetInt64(), 50 * kMillisecond);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("the thread pool's queue"), Not(HasSubstr("App.Innocent"))));
}

TEST(DotnetRequests, WithoutIdsOnlyThoseThatNeverOverlapAreTimed) {
  RequestScript apart;
  RequestScript together;
  for (int time = 0; time < 100; time += 10) {
    apart.at(time, 1).start().at(time + 3, 2).stop();
    together.at(time, 1).start().start().at(time + 3, 2).stop().stop();
  }
  EXPECT_EQ(parse_json(latency(apart).out)["endpoints"][0]["p50_ns"].GetInt64(), 3 * kMillisecond);
  EXPECT_THAT(latency(together).err, AllOf(HasSubstr("overlap"), HasSubstr("activity ids")));
}

TEST(DotnetRequests, APathStaysTextInATerminal) {
  RequestScript script;
  script.at(1, 1, 1).serve("/%1B[2J").at(2, 1, 1).stop();
  const Outcome outcome = latency(script, "--all");
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("[2J"), Not(HasSubstr("\x1b"))));
}

TEST(DotnetRequests, EventsInAnyOrderStillGivePathsThatTile) {
  std::size_t walked = 0;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    std::uint64_t state = seed << 32;
    const auto pick = [&](std::uint32_t count) {
      return static_cast<std::uint32_t>(scramble(++state) % count);
    };
    RequestScript script;
    double time = 0;
    for (int count = 0; count < 2000; ++count) {
      script.at(time += pick(3), 1 + pick(3), static_cast<std::uint8_t>(pick(4)));
      const std::uint32_t id = pick(4);
      const std::array<std::function<void()>, 16> events{
          [&] { script.start(); },
          [&] { script.stop(); },
          [&] { script.enqueue(id); },
          [&] { script.dequeue(id); },
          [&] { script.await(id, id == 0 ? "" : "App.A"); },
          [&] { script.block(id, "App.B"); },
          [&] { script.resume(id, "App.C"); },
          [&] { script.continuation_end(id); },
          [&] { script.complete(id); },
          [&] { script.set_timer(id, 5).fire_timer(pick(4)); },
          [&] { script.contend(id, "App.D"); },
          [&] { script.acquire(); },
          [&] { script.sample(id == 0 ? "App.E" : "App.F"); },
          [&] { script.collect("App.G"); },
          [&] { script.restart(); },
          [&] { script.woken_by(RequestScript::kSocketThread + id % 2); }};
      events.at(pick(events.size()))();
    }
    walked += WalkedRequests(script).requests.size();
  }
  EXPECT_GT(walked, 500);
}

struct OverdueWatch final : RequestSink {
  bool offer(const Request& request) override {
    durations.push_back(request.duration());
    return false;
  }
  void take(const Request& /*request*/, const Path& /*path*/,
            std::vector<Annotation> /*annotations*/) override {}
  void name_endpoint(EndpointId /*endpoint*/, std::string_view name) override { heard.emplace_back(name); }
  [[nodiscard]] Nanos overdue_after() const override { return 2 * kSecond; }
  void note_overdue(const Request& so_far) override { heard.push_back(format_duration(so_far.duration())); }

  std::vector<std::string> heard;
  std::vector<Nanos> durations;
};

// Takes scripts one after another, whatever their times.
struct WatchedTracer {
  explicit WatchedTracer(dotnet::RequestTracer::Purpose purpose)
      : tracer(code, stacks, sink, warnings, {purpose}) {}

  void feed(RequestScript& script) {
    dotnet::InOrder in_order(types, std::array<dotnet::EventPass*, 1>{&tracer});
    in_order.reader().feed(as_bytes(script.bytes()));
    in_order.finish();
  }

  dotnet::CodeMap code;
  StackTable stacks;
  Warnings warnings;
  OverdueWatch sink;
  nettrace::TypeTable types;
  dotnet::RequestTracer tracer;
};

TEST(DotnetRequests, OneThatHangsIsOfferedThoughNoEventComes) {
  WatchedTracer watched(dotnet::RequestTracer::Purpose::time);
  watched.feed(RequestScript().at(0, 1, 1).start("/report"));
  watched.tracer.advance_to(kSecond);
  watched.tracer.advance_to(3 * kSecond);
  EXPECT_THAT(watched.sink.heard, testing::ElementsAre("GET /report", format_duration(3 * kSecond)));
}

TEST(DotnetRequests, AnOpenStreamIsNotOverdue) {
  WatchedTracer watched(dotnet::RequestTracer::Purpose::time);
  watched.feed(
      RequestScript().at(0, 1, 1).start("/socket").respond("101").stop().at(1, 1, 2).start("/socket"));
  watched.tracer.advance_to(3 * kSecond);
  EXPECT_THAT(watched.sink.heard, testing::ElementsAre("GET /socket"));
}

TEST(DotnetRequests, WhileAClockCatchesUpTheyArePartial) {
  WatchedTracer watched(dotnet::RequestTracer::Purpose::explain);
  watched.feed(RequestScript().at(1000, 1, 1).start().at(1007, 1, 1).stop().at(1008, 1, 2).start());
  RequestScript set_back;
  set_back.at(500, 1, 2).stop().at(510, 1, 3).start().at(520, 1, 3).stop();
  watched.feed(set_back.at(1100, 1, 4).start().at(1105, 1, 4).stop());
  EXPECT_EQ(watched.tracer.finish().counts.partial, 2);
  EXPECT_THAT(watched.sink.durations, testing::ElementsAre(7 * kMillisecond, 5 * kMillisecond));
  EXPECT_TRUE(watched.warnings.has(Warning::clock_stepped_back));
}

}  // namespace
}  // namespace longpole
