#include <gmock/gmock.h>

#include "base/utf16.h"
#include "runtimes/dotnet/memory/naming_queue.h"
#include "support/dotnet_script.h"

namespace longpole::dotnet {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::Not;

TEST(Naming, AnAddressUsedAgainHasTheNameOfItsTime) {
  DotnetScript script;
  script.allocate({0x1010}, 100);
  script.unload(0x1000, "dynamicClass::FromBeforeTheTrace");
  script.load(0x1000, "dynamicClass::Freed");
  script.allocate({0x1010}, 200);
  script.unload(0x1000, "dynamicClass::Freed");
  script.load(0x1008, "dynamicClass::Last");
  script.allocate({0x1010}, 400);
  script.rundown({{0x1008, "dynamicClass::Last"}});
  const auto answer = script.memory();
  EXPECT_THAT(rows_of(answer["allocations"], "bytes"),
              ElementsAre("Last=400", "Freed=200", "FromBeforeTheTrace=100"));
  EXPECT_THAT(warning_codes(answer), Not(Contains("dynamic_names_unsure")));
}

TEST(Naming, ADynamicMethodKnownOnlyFromTheRundownIsFlagged) {
  DotnetScript script;
  script.allocate({0x1010}, 100);
  script.rundown({{0x1000, "dynamicClass::Maybe"}});
  EXPECT_THAT(warning_codes(script.memory()), Contains("dynamic_names_unsure"));
}

TEST(Naming, TiersOfOneMethodAreOneRow) {
  DotnetScript script;
  script.allocate({0x1010}, 100);
  script.load(0x2000, "App.A::Run");
  script.allocate({0x2010}, 100);
  script.rundown({{0x1000, "App.A::Run"}, {0x2000, "App.A::Run"}});
  EXPECT_THAT(rows_of(script.memory()["allocations"], "bytes"), ElementsAre("App.A.Run=200"));
}

TEST(Naming, TheCodeThatCompletedATaskIsNotBlamedForItsContinuation) {
  DotnetScript script;
  script.allocate({0x1010, 0x2010, 0x3010}, 100);
  script.rundown({{0x1000, "Npgsql.Reader+<Read>d__1::MoveNext"},
                  {0x2000, "System.Threading.Tasks.Task::RunContinuations"},
                  {0x3000, "App.Waker::Complete"}});
  EXPECT_THAT(rows_of(script.memory()["allocations"], "bytes"), ElementsAre("Npgsql.Reader.Read=100"));
}

TEST(Naming, UnnamedFramesAreCounted) {
  DotnetScript script;
  script.allocate({0x1100, 0x1010, 0x10ff, 0x1000}, 100);
  script.rundown({{0x1000, "App.A::Run"}});
  const auto answer = script.memory();
  EXPECT_EQ(answer["resolved_frames"].GetDouble(), 0.75);
  EXPECT_THAT(warning_codes(answer), Contains("unnamed_frames"));
}

class LiveNaming : public testing::Test, public MemorySink {
 protected:
  void begin(const RuntimeTraits& /*runtime*/, std::optional<WallTime> /*start*/) override {}
  void on_collection(const Collection& collection) override {
    blamed.emplace_back(stacks.name(collection.stack));
  }

  void know(Address start, const std::string& name) {
    ByteWriter names;
    write_utf16(names, "App");
    write_utf16(names, name);
    code.add_if_unknown({.start = start, .size = 0x100, .type_and_name = names.bytes()});
  }
  void collect(Address address, Nanos now) {
    queue.add(Collection{}, namer.look_up({&address, 1}, now), now);
  }

  CodeMap code;
  StackTable stacks;
  Warnings warnings;
  StackNamer namer{code, stacks, warnings};
  NamingQueue queue{namer, *this, 2 * kSecond};
  std::vector<std::string> blamed;
};

TEST_F(LiveNaming, CollectionsWaitInOrderForARundown) {
  know(0x1000, "Known");
  collect(0x2000, 0);
  collect(0x1000, 1);
  queue.release(kSecond);
  EXPECT_THAT(blamed, ElementsAre());

  know(0x2000, "Precompiled");
  namer.after_rundown(kSecond);
  queue.release(kSecond);
  EXPECT_THAT(blamed, ElementsAre("App.Precompiled", "App.Known"));
}

TEST_F(LiveNaming, TheyWaitNoLongerThanThePatience) {
  collect(0x2000, 0);
  queue.release(2 * kSecond);
  EXPECT_THAT(blamed, ElementsAre("(unnamed)"));
}

TEST_F(LiveNaming, AnAddressThatARundownCouldNotNameAsksForNoOther) {
  collect(0x2000, kSecond);
  namer.after_rundown(0);
  EXPECT_TRUE(namer.has_open_stacks()) << "that rundown began before the code ran";
  namer.after_rundown(2 * kSecond);
  collect(0x2000, 3 * kSecond);
  EXPECT_FALSE(namer.has_open_stacks());
}

}  // namespace
}  // namespace longpole::dotnet
