// A WaitGroup, a Cond and a task are not called locks, though that is their kind.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "support/files.h"
#include "support/parsed_json.h"
#include "support/request_script.h"
#include "support/run_longpole.h"
#include "support/text_trace.h"

namespace longpole {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class SyncWords : public testing::Test {
 protected:
  // Nothing shows who ends the wait, so the wait itself is the answer.
  std::string waiting_in(std::string_view function) {
    return folder_.add("app.trace", encode_text_trace(fmt::format(R"(
       0 1 begin 1 r @ main.serve
       0 1 block sync @ main.serve {}
      30 0 wake 1
      30 1 end 1 @ main.serve)",
                                                                  function)));
  }

  TempFolder folder_;
};

TEST_F(SyncWords, AWaitGroupIsNamedWhereverAWaitIs) {
  const std::string trace = waiting_in("sync.(*WaitGroup).Wait");
  for (const std::vector<std::string>& command :
       std::vector<std::vector<std::string>>{{"latency", trace},
                                             {"latency", trace, "--request", "slowest"},
                                             {"export", trace, "--format", "chrome", "-o", "-"}}) {
    EXPECT_THAT(run_longpole(command).out,
                AllOf(HasSubstr("WaitGroup wait in main.serve"), Not(HasSubstr("lock wait"))));
  }
  const auto answer = parse_json(run_longpole({"latency", trace, "--json"}).out);
  EXPECT_STREQ(answer["endpoints"][0]["slowest"][0]["parts"][0]["kind"].GetString(), "lock");
}

TEST_F(SyncWords, ACondIsNoLockButAMutexIs) {
  EXPECT_THAT(run_longpole({"latency", waiting_in("sync.(*Cond).Wait")}).out,
              HasSubstr("Cond wait in main.serve"));
  EXPECT_THAT(run_longpole({"latency", waiting_in("sync.(*Mutex).Lock")}).out,
              HasSubstr("lock wait in main.serve"));
}

TEST_F(SyncWords, NorIsATaskThatAThreadBlocksOn) {
  RequestScript script;
  script.at(0, 1).window(0, 50);
  script.at(1, 1, 1).serve().block(1, "System.Threading.Tasks.Task.Wait App.Serve");
  script.at(41, 1, 1).resume(1).stop();
  EXPECT_THAT(run_longpole({"latency", folder_.add("app.nettrace", script.bytes())}).out,
              HasSubstr("task wait in App.Serve"));
}

}  // namespace
}  // namespace longpole
