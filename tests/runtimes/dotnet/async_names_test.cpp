#include <gmock/gmock.h>

#include "base/utf16.h"
#include "runtimes/dotnet/wire/diagnostic_event.h"
#include "support/files.h"
#include "support/parsed_json.h"
#include "support/request_script.h"
#include "support/run_longpole.h"

namespace longpole {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class AsyncNames : public testing::Test {
 protected:
  AsyncNames() {
    script_.at(0, RequestScript::kSocketThread).without_stacks().mark(dotnet::MarkKind::socket_thread);
    script_.declare("App.Page+<Serve>d__1", {10, 20});
  }

  RequestScript& at(double time, std::uint64_t thread, std::uint8_t request = 0) {
    return script_.at(time, thread, request);
  }

  // Serve awaits the method `name`, which awaits a delay. Both awaits have a stack if `stack` is the
  // method's.
  void serve(const std::string& name, double delay, const std::string& stack = "") {
    const auto request = ++requests_;
    const std::uint32_t task = 3U * request;
    at(now_, 1, request)
        .serve()
        .name_task(task, "Task.Delay")
        .name_task(task + 1, name)
        .await_in(task + 1, task, stack);
    script_.name_task(task + 2, "<Serve>d__1")
        .await_in(task + 2, task + 1, stack.empty() ? "" : "App.Page+<Serve>d__1.MoveNext:20");
    at(now_ += delay, 2, request)
        .dequeue(0)
        .fire_timer(1)
        .resume(task)
        .end_task(task + 1)
        .resume(task + 1)
        .end_task(task + 2)
        .stop();
  }

  // A request that spends this long on its thread, where `sample` is called for each millisecond.
  void work(
      int length, const std::function<void(int)>& sample = [](int /*millisecond*/) {}) {
    const auto request = ++requests_;
    at(now_, 1, request).serve();
    for (int millisecond = 1; millisecond < length; ++millisecond) {
      at(now_ + millisecond, 1);
      sample(millisecond);
    }
    at(now_ += length, 1, request).stop();
    now_ += 100;
  }

  std::vector<std::string> path_of(std::size_t request) {
    WalkedRequests walked(script_);
    walked.requests.resize(request);
    return walked.path();
  }

  RequestScript script_;
  double now_ = 1;
  std::uint8_t requests_ = 0;
};

TEST_F(AsyncNames, TheAwaitersAreTheStackAndAnOnlyAwaitHasItsLine) {
  script_.declare("App.Stock+<Reserve>d__2", {31});
  serve("<Reserve>d__2", 80);
  const WalkedRequests walked(script_);
  EXPECT_THAT(walked.path(), ElementsAre("sleep App.Stock.Reserve 80"));
  EXPECT_THAT(walked.frames(), ElementsAre("App.Page.Serve:0", "App.Stock.Reserve:31"));
  EXPECT_FALSE(walked.warnings.has(Warning::events_missing));
}

TEST_F(AsyncNames, ALaterStackGivesLinesAndPlainCallersToEarlierAwaits) {
  script_.declare("App.Stock+<Reserve>d__2", {31, 35});
  serve("<Reserve>d__2", 80);
  serve("<Reserve>d__2", 70,
        "App.Stock+<Reserve>d__2.MoveNext:35 App.Stock.Reserve App.Facade.Hold "
        "App.Page+<Serve>d__1.MoveNext:20");
  serve("<Reserve>d__2", 1,
        "App.Stock+<Reserve>d__2.MoveNext:31 App.Stock.Reserve App.Page+<Serve>d__1.MoveNext:20");
  WalkedRequests walked(script_);
  walked.requests.resize(1);
  EXPECT_THAT(walked.frames(), ElementsAre("App.Page.Serve:20", "App.Facade.Hold:0", "App.Stock.Reserve:35"));
}

class Namesakes : public AsyncNames {
 protected:
  Namesakes() { script_.declare("App.Quick+<Handle>d__0").declare("App.Slow+<Handle>d__0"); }
};

TEST_F(Namesakes, AreBothShownIfNoStackSettlesThem) {
  serve("<Handle>d__0", 80);
  const WalkedRequests walked(script_);
  EXPECT_THAT(walked.path(), ElementsAre("sleep App.Quick.Handle or App.Slow.Handle 80"));
  EXPECT_TRUE(walked.stacks.is_ambiguous(walked.longest().stack));
}

TEST_F(Namesakes, AreNotSettledByAQuickRequestsStack) {
  serve("<Handle>d__0", 1, "App.Quick+<Handle>d__0.MoveNext");
  serve("<Handle>d__0", 80);
  EXPECT_THAT(path_of(2), ElementsAre("sleep App.Quick.Handle or App.Slow.Handle 80"));
}

TEST_F(Namesakes, AreSettledByTheStackOfOneThatTookAsLong) {
  serve("<Handle>d__0", 80);
  serve("<Handle>d__0", 1, "App.Quick+<Handle>d__0.MoveNext");
  serve("<Handle>d__0", 90, "App.Slow+<Handle>d__0.MoveNext");
  EXPECT_THAT(path_of(1), ElementsAre("sleep App.Slow.Handle 80"));
}

class NamedCalls : public AsyncNames {
 protected:
  // Serve awaits a library's method, which awaits a socket.
  void await_library(std::uint8_t inner_request = 1) {
    script_.declare("Npgsql.Reader+<Next>d__9").name_task(1, "<Next>d__9");
    at(1, 1, 1).name_task(2, "<Serve>d__1").await_in(2, 1);
    at(41, 2, inner_request).woken_by(RequestScript::kSocketThread).end_task(1).resume(1);
    at(41, 2, 1)
        .diagnose(std::string(dotnet::kResponseEvent),
                  {{"StatusCode", "200"}, {"TraceId", std::string(32, 'a')}})
        .stop();
  }

  std::string call() {
    const WalkedRequests walked(script_);
    EXPECT_THAT(walked.path(), ElementsAre("network App.Page.Serve 40"));
    return fmt::format("{} {}", traits_of(walked.longest().wait_on).call_type,
                       walked.stacks.text(walked.longest().detail));
  }
};

TEST_F(NamedCalls, AQueryLosesItsLiteralsInAnswersAndCopies) {
  at(1, 1, 1).serve().diagnose("CommandExecuting",
                               {{"CommandText", "SELECT * FROM users\n WHERE key = 'sesame' AND id = @p0"}});
  await_library();
  const TempFolder folder;
  const std::string file = folder.add("a.nettrace", script_.bytes());
  const std::string saved = folder.path() / "saved";
  const std::string answer =
      run_longpole({"latency", file, "--request", "slowest", "--json", "--save", saved}).out;
  EXPECT_THAT(answer,
              HasSubstr(R"("call":{"type":"sql","text":"SELECT * FROM users WHERE key = ? AND id = @p0"})"));
  ByteWriter secret;
  write_utf16(secret, "sesame");
  const std::string units(as_text(secret.bytes().first(secret.size() - 2)));
  EXPECT_THAT(read_file(file), HasSubstr(units));
  EXPECT_THAT(read_file(saved), Not(HasSubstr(units)));
  EXPECT_EQ(run_longpole({"latency", saved, "--request", "slowest", "--json"}).out, answer);
}

TEST_F(NamedCalls, ACommandOfNpgsqlsStaysItsRequests) {
  at(1, 1, 1).serve().npgsql_command("SELECT 7", 9);
  await_library(9);
  EXPECT_EQ(call(), "sql SELECT ?");
}

TEST_F(NamedCalls, AnHttpCallHasItsHostAndAPathWithoutIds) {
  at(1, 1, 1).serve().diagnose(std::string(dotnet::kHttpCallEvent),
                               {{"Authority", "tax:8080"}, {"AbsolutePath", "/rates/42"}});
  await_library();
  EXPECT_EQ(call(), "http tax:8080/rates/{id}");
}

TEST_F(NamedCalls, AGrpcCallHasItsMethod) {
  at(1, 1, 1).serve().diagnose(std::string(dotnet::kHttpCallEvent), {{"AbsolutePath", "/shop.Stock/Reserve"},
                                                                     {"ContentType", "application/grpc"}});
  await_library();
  EXPECT_EQ(call(), "grpc /shop.Stock/Reserve");
}

TEST_F(NamedCalls, ARequestIsFoundByItsTraceIdOrItsPath) {
  at(1, 1, 1).serve("/orders/7");
  await_library();
  at(50, 1, 2).serve("/orders/8");
  at(150, 1, 2).stop();
  const TempFolder folder;
  const std::string file = folder.add("a.nettrace", script_.bytes());
  const std::string id(32, 'a');
  for (const std::string& wanted :
       {id, std::string(32, 'A'), "00-" + id + "-b7ad6b7169203331-01", std::string("/orders/7?page=2")}) {
    const auto answer = parse_json(run_longpole({"latency", file, "--json", "--request", wanted}).out);
    EXPECT_EQ(answer["trace_id"].GetString(), id);
    EXPECT_STREQ(answer["url_path"].GetString(), "/orders/7");
  }
  EXPECT_THAT(run_longpole({"latency", file, "--request", "/orders/9"}).err,
              HasSubstr("no complete request with the path /orders/9"));
  EXPECT_THAT(run_longpole({"latency", file, "--request", std::string(32, 'b')}).err,
              HasSubstr("with the trace id"));
  EXPECT_THAT(run_longpole({"latency", file, "--json"}).out, Not(HasSubstr("/orders/7")));
}

TEST_F(AsyncNames, AControllersTemplateTellsAValueFromAnEqualLiteral) {
  at(1, 1, 1).serve("/tags/new/new").route("[name, new]");
  script_
      .diagnose(std::string(dotnet::kActionEvent),
                {{"Template", "tags/{name:regex(^a{{1,2}}/?$)}/new/{page:int?}"}})
      .stop();
  const WalkedRequests walked(script_);
  EXPECT_EQ(walked.catalog.endpoints.at(index_of(walked.requests.at(0).request.endpoint)).name,
            "GET /tags/{name}/new");
}

TEST_F(AsyncNames, ASilenceTakesTheSamplesOfALaterOneLikeIt) {
  work(80);
  work(10);
  work(70, [this](int /*millisecond*/) {
    script_.sample("System.Threading.Thread.Sleep App.Printer.Poll", true);
  });
  WalkedRequests walked(script_);
  walked.requests.resize(2);
  EXPECT_THAT(walked.path(), ElementsAre("running (unknown) 10"));
  walked.requests.resize(1);
  EXPECT_THAT(walked.path(), ElementsAre("sleep App.Printer.Poll 80"));
  EXPECT_EQ(walked.longest().evidence, Evidence::inferred);
}

TEST_F(AsyncNames, SilencesThatDisagreeExplainNoOther) {
  work(80);
  work(70, [this](int /*millisecond*/) { script_.sample("App.Order.Reprice"); });
  work(90, [this](int /*millisecond*/) { script_.sample("App.Order.Validate"); });
  EXPECT_THAT(path_of(1), ElementsAre("running (unknown) 80"));
}

TEST_F(AsyncNames, OneCpuSampleDoesNotStandForALongBlock) {
  const auto computes_until = [this](int last) {
    return [this, last](int millisecond) {
      if (millisecond <= last && millisecond % 2 == 0) script_.cpu_sample("App.Order.Reprice");
    };
  };
  work(80, computes_until(80));
  work(80, computes_until(2));
  WalkedRequests walked(script_);
  EXPECT_THAT(walked.path(), ElementsAre("running App.Order.Reprice 2", "running (unknown) 78"));
  walked.requests.resize(1);
  EXPECT_THAT(walked.path(), ElementsAre("running App.Order.Reprice 80"));
}

TEST_F(AsyncNames, ARequestIsLeftOutOnlyIfOurStallWasHalfOfIt) {
  at(1, 1, 1).serve();
  at(400, 2, 2).serve().mark(dotnet::MarkKind::stall_begin);
  at(500, 2, 2).mark(dotnet::MarkKind::stall_end);
  at(510, 2, 2).stop();
  at(510, 1, 1).stop();
  const WalkedRequests walked(script_);
  ASSERT_EQ(walked.requests.size(), 1);
  EXPECT_EQ(walked.requests[0].request.duration(), 509 * kMillisecond);
  EXPECT_EQ(walked.catalog.partial_requests, 1);
}

TEST_F(AsyncNames, AHandlersRunIsARequestWithoutTheWaitForItsJob) {
  script_.declare("App.Jobs+<Ship>d__3");
  at(1, 1).dequeue(0);
  at(500, 1).name_task(1, "Task.Delay").name_task(2, "<Ship>d__3").await_in(2, 1).await_in(3, 2);
  at(540, 2).dequeue(0).fire_timer(1).resume(1).end_task(2).resume(2);
  const WalkedRequests walked(script_, {.handler = Pattern("--handler", "Jobs.Ship$")});
  EXPECT_THAT(walked.path(), ElementsAre("sleep App.Jobs.Ship 40"));
  EXPECT_EQ(walked.catalog.endpoints.at(0).name, "App.Jobs.Ship");
}

TEST_F(AsyncNames, AHandlerThatMatchesNothingListsWhatRan) {
  serve("<Unlisted>d__2", 5);
  const TempFolder folder;
  const Outcome outcome =
      run_longpole({"latency", folder.add("a.nettrace", script_.bytes()), "--handler", "Ship"});
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.err, HasSubstr("App.Page.Serve"));
}

}  // namespace
}  // namespace longpole
