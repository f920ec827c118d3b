#include <gmock/gmock.h>

#include "runtimes/dotnet/symbols/code_owner.h"
#include "runtimes/dotnet/wire/secret_eraser.h"
#include "support/request_script.h"

namespace longpole {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

TEST(DotnetWaits, AreKnownByTheLibraryThatTheyAreIn) {
  const auto wait_on = [](const std::string& frames) {
    RequestScript script;
    script.at(1, 1, 1).serve().await(1, frames + " App.Fetch App.Serve").await(2, "App.Serve");
    script.at(41, 2, 1).woken_by(RequestScript::kSocketThread).resume(1).resume(2).stop();
    return traits_of(WalkedRequests(script).longest().wait_on).name;
  };
  EXPECT_EQ(wait_on("System.Net.Http.HttpConnection.SendAsync"), "http_response");
  EXPECT_EQ(wait_on("System.Net.Http.HttpConnectionPool.ConnectAsync System.Net.Http.HttpClient.SendAsync"),
            "connect");
  EXPECT_EQ(wait_on("System.Net.Dns.GetHostAddressesAsync System.Net.Sockets.Socket.ConnectAsync"), "dns");
  EXPECT_EQ(wait_on("Npgsql.NpgsqlCommand.ExecuteReader"), "db_query");
  EXPECT_EQ(wait_on("App.ReadReply"), "socket_read");
}

TEST(DotnetWaits, AnAnswerThatLayBehindAnotherInAStarvedPoolIsNotTheNetworksFault) {
  RequestScript script;
  script.at(1, 1, 1).serve().await(1, "Npgsql.NpgsqlCommand.ExecuteReader App.Query App.Serve");
  script.at(2, 1).await(2, "App.Other");
  script.at(5, RequestScript::kSocketThread).enqueue(7, "System.Net.Sockets.SocketAsyncEngine.EventLoop");
  script.at(500, 2).dequeue(7).resume(2).continuation_end(2);
  script.at(500, 2, 1).resume(1).stop();
  EXPECT_THAT(WalkedRequests(script).path(), ElementsAre("network App.Query 4", "runnable (unknown) 495"));
}

TEST(DotnetWaits, TimeThatGoesToExceptionsIsToldFromOtherComputation) {
  const auto wait_on = [](double caught_at) {
    RequestScript script;
    script.at(1, 1, 1).serve().throw_until(caught_at, "bad");
    script.at(30, 1, 1).sample("App.Parse App.Serve").at(41, 1, 1).stop();
    return WalkedRequests(script).longest().wait_on;
  };
  EXPECT_EQ(wait_on(25), WaitOn::exceptions);
  EXPECT_EQ(wait_on(2), WaitOn::unknown);
}

TEST(DotnetWaits, AnExceptionsMessageIsNotKept) {
  RequestScript script;
  script.at(1, 1, 1).serve().throw_until(2, "sesame").stop();
  std::string copy;
  nettrace::SecretEraser eraser([&](Bytes bytes) { copy += as_text(bytes); });
  eraser.feed(as_bytes(script.bytes()));
  eraser.finish();
  std::erase(copy, '\0');
  EXPECT_THAT(copy, HasSubstr("System.FormatException"));
  EXPECT_THAT(copy, Not(HasSubstr("sesame")));
}

TEST(DotnetOwners, ADynamicMethodIsALibrarysIfALibraryThatEmitsCodeCallsIt) {
  const auto emits = [](std::string_view caller) {
    return dotnet::emits_own_methods(caller, dotnet::guess_owner(caller));
  };
  EXPECT_TRUE(emits("Microsoft.Extensions.DependencyInjection.ServiceProvider.GetService"));
  EXPECT_TRUE(emits("System.Text.RegularExpressions.CompiledRegexRunner.Scan"));
  EXPECT_TRUE(emits("Dapper.SqlMapper.QueryImpl"));
  EXPECT_FALSE(emits("Shop.Rules.Evaluate"));
  EXPECT_FALSE(emits("System.Linq.Enumerable.Sum"));
}

}  // namespace
}  // namespace longpole
