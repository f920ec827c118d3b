#include <gmock/gmock.h>

#include <random>

#include "base/error.h"
#include "base/utf16.h"
#include "runtimes/dotnet/live/heap_graph_cost.h"
#include "support/dotnet_script.h"
#include "support/files.h"
#include "support/gcdump_writer.h"
#include "support/run_longpole.h"

namespace longpole {
namespace {

using testing::HasSubstr;

class Holders : public testing::Test {
 protected:
  using Node = GcdumpWriter::Node;

  // scripts/fuzz-seeds.sh starts the fuzzers from the files that these tests write.
  void TearDown() override {
    const char* seeds = std::getenv("LONGPOLE_FUZZ_SEEDS");  // NOLINT(concurrency-mt-unsafe)
    if (seeds == nullptr) return;
    for (const auto& file : std::filesystem::directory_iterator(folder_.path())) {
      const std::string name =
          testing::UnitTest::GetInstance()->current_test_info()->name() + file.path().filename().string();
      if (file.file_size() < 20'000)
        std::filesystem::copy(
            file, std::filesystem::path(seeds) / (name.ends_with("gcdump") ? "gcdump" : "heap-walk") / name);
    }
  }

  // An array of this many orders, each with a megabyte.
  Node add_orders(int count) {
    std::vector<Node> orders;
    orders.reserve(static_cast<std::size_t>(count));
    while (std::ssize(orders) < count)
      orders.push_back(dump_.add("Shop.Order", 24, {dump_.add("System.Byte[] (Bytes > 100K)", 1'000'000)}));
    return dump_.add("Shop.Order[]", 24, orders);
  }

  std::string file(const std::string& name = "a.gcdump") { return folder_.add(name, dump_.bytes()); }
  checked_json::Document answer() { return parse_json(run_longpole({"memory", "--json", file()}).out); }

  TempFolder folder_;
  GcdumpWriter dump_;
};

TEST_F(Holders, AStaticFieldHoldsWhatARunningMethodAlsoRefersTo) {
  const Node orders = add_orders(20);
  dump_.add_static("<Recent>k__BackingField",
                   dump_.add("System.Collections.Generic.List<Shop.Order>", 32, {orders}));
  dump_.refer(GcdumpWriter::kLocals, orders);
  const auto found = answer();
  const JsonValue& top = found["holders"][0];
  EXPECT_STREQ(found["finding"]["basis"].GetString(), "holder");
  EXPECT_STREQ(top["name"].GetString(), "static Recent (System.Collections.Generic.List<Shop.Order>)");
  EXPECT_EQ(top["bytes"].GetInt(), 20'000'536);
  EXPECT_EQ(top["objects"].GetInt(), 42);
  EXPECT_STREQ(top["types"][0].GetString(), "System.Byte[]");
  EXPECT_STREQ(top["item_type"].GetString(), "Shop.Order");
  EXPECT_STREQ(top["path"][1].GetString(), "static Recent");
}

TEST_F(Holders, TheUsersObjectIsNamedAndNotTheContainerAboveOrTheEventBelow) {
  const Node feed = dump_.add("Shop.Feed", 24, {dump_.add("System.EventHandler", 64, {add_orders(20)})});
  dump_.add_static("s_host",
                   dump_.add("Microsoft.Extensions.DependencyInjection.ServiceProvider", 24, {feed}));
  const auto found = answer();
  EXPECT_STREQ(found["finding"]["holder"].GetString(), "Shop.Feed");
  EXPECT_THAT(found["finding"]["next"].GetString(), HasSubstr("Unsubscribe"));
}

TEST_F(Holders, AChannelThatALibraryAlsoRefersToGoesByTheUsersObject) {
  const Node channel =
      dump_.add("System.Threading.Channels.UnboundedChannel<Shop.Order>", 24, {add_orders(20)});
  dump_.add_static("s_timers", dump_.add("System.Threading.TimerQueue", 24, {channel}));
  dump_.add_static("s_host",
                   dump_.add("System.Object", 24,
                             {dump_.add("System.Object", 24, {dump_.add("Shop.Outbox", 24, {channel})})}));
  const auto found = answer();
  EXPECT_STREQ(found["finding"]["holder"].GetString(), "Shop.Outbox");
  EXPECT_THAT(found["finding"]["next"].GetString(), HasSubstr("queue"));
}

TEST_F(Holders, ObjectsThatTwoFieldsShareAreCountedOnceAndMarked) {
  std::vector<Node> orders;
  while (orders.size() < 200) orders.push_back(dump_.add("Shop.Order", 100'000));
  for (const char* field : {"ById", "ByDate"})
    dump_.add_static(field, dump_.add("Shop.Order[]", 1000, orders));
  const auto found = answer();
  EXPECT_EQ(found["holders"][0]["bytes"].GetInt() + found["holders"][1]["bytes"].GetInt(), 20'002'000);
  EXPECT_TRUE(found["holders"][0]["shared"].GetBool());
}

TEST_F(Holders, TheFinalizerQueueIsAFindingOfItsOwn) {
  dump_.refer(GcdumpWriter::kFinalizers, add_orders(20));
  EXPECT_STREQ(answer()["finding"]["basis"].GetString(), "finalizers");
}

TEST_F(Holders, OfTwoGraphsTheOneThatGrewComesBeforeTheLargest) {
  dump_.add_static("Catalog", add_orders(90));
  const Node sessions = add_orders(20);
  dump_.add_static("Sessions", sessions);
  const std::string early = file("early.gcdump");
  EXPECT_STREQ(
      parse_json(run_longpole({"memory", "--json", early, early}).out)["finding"]["basis"].GetString(),
      "steady");
  dump_.refer(sessions, dump_.add("System.Byte[]", 7'000'000));
  const auto found = parse_json(run_longpole({"memory", "--json", early, file()}).out);
  EXPECT_THAT(found["holders"][0]["name"].GetString(), HasSubstr("Sessions"));
  EXPECT_EQ(found["holders"][0]["growth_bytes"].GetInt(), 7'000'000);
}

TEST_F(Holders, AChainOfManyObjectsIsOneRow) {
  Node last = dump_.add("Shop.Visit", 32);
  for (int visit = 1; visit < 200'000; ++visit) last = dump_.add("Shop.Visit", 32, {last});
  dump_.add_static("Last", last);
  const auto found = answer();
  ASSERT_EQ(found["holders"].Size(), 1);
  EXPECT_EQ(found["holders"][0]["objects"].GetInt(), 200'000);
}

TEST_F(Holders, AGraphThatIsThinnedOrHasLostItsRootsNamesNoHolder) {
  dump_.add_static("Recent", add_orders(20));
  const std::string thinned = folder_.add("thinned.gcdump", dump_.bytes(8));
  add_orders(20);
  for (const std::string& path : {thinned, file()}) {
    const auto found = parse_json(run_longpole({"memory", "--json", path}).out);
    EXPECT_STREQ(found["finding"]["basis"].GetString(), "unknown");
    EXPECT_TRUE(found["heap_graph"]["partial"].GetBool());
    EXPECT_THAT(warning_codes(found), testing::ElementsAre("heap_graph_partial"));
  }
}

TEST_F(Holders, DamageIsRefusedByNameAndNeverCrashes) {
  dump_.add_static("Recent", add_orders(3));
  const std::string whole = dump_.bytes();
  const Outcome cut = run_longpole({"memory", folder_.add("cut.gcdump", whole.substr(0, whole.size() / 2))});
  EXPECT_EQ(cut.exit_code, 1);
  EXPECT_THAT(cut.err, HasSubstr("cut short"));
  std::mt19937 random(19);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the seed makes a failure repeat.
  for (int round = 0; round < 30; ++round) {
    std::string damaged = whole;
    damaged[whole.size() - 1 - random() % 120] = static_cast<char>(random());
    EXPECT_LE(run_longpole({"memory", folder_.add("damaged.gcdump", damaged)}).exit_code, 1);
  }
}

TEST_F(Holders, NamesStayTextAndOtherCommandsSayWhatTheFileIs) {
  dump_.add_static("Recent\x1b[2J", add_orders(20));
  EXPECT_THAT(run_longpole({"memory", file(), "--all"}).out,
              testing::AllOf(HasSubstr("Recent"), testing::Not(HasSubstr("\x1b"))));
  EXPECT_THAT(run_longpole({"latency", file()}).err, HasSubstr("Give it to `longpole memory`"));
  EXPECT_EQ(run_longpole({"memory", shop_trace(), "--holders"}).exit_code, 2);
}

// The runtime's own events for a list that a static field holds, with two events of edges.
std::string walk_of_heap(std::uint32_t second_index) {
  using U32 = std::uint32_t;
  using U64 = std::uint64_t;
  const auto series = [](U32 index, U32 count) {
    return ByteWriter().fixed<U32>(index).fixed<U32>(count).fixed<std::uint16_t>(0);
  };
  DotnetScript script;
  const U32 collection = script.start({.generation = 2, .reason = 1});
  for (const auto& [id, name] :
       {std::pair<U64, const char*>{1, "System.Collections.Generic.List`1[Shop.Order]"},
        {2, "System.Byte[]"}}) {
    ByteWriter type = ByteWriter().fixed<U32>(1).fixed<std::uint16_t>(0).fixed<U64>(id);
    write_utf16(type.append(std::vector<std::uint8_t>(17)), name);
    script.event(15, type.fixed<U32>(0));
  }
  script.event(16, series(0, 1).fixed<U64>(0x100).fixed<std::uint8_t>(2).fixed<U32>(0).fixed<U64>(0));
  ByteWriter field = ByteWriter().fixed<U32>(1).append(std::vector<std::uint8_t>(18)).fixed<U64>(0x100);
  write_utf16(field.append(std::vector<std::uint8_t>(12)), "Recent");
  script.event(38, field);
  ByteWriter nodes = series(0, 3);
  for (const U64 figure : {0x100, 32, 1, 2, 0x200, 9'000'000, 2, 0, 0x300, 9'000'000, 2, 0})
    nodes.fixed<U64>(figure);
  script.event(18, nodes);
  script.event(19, series(0, 1).fixed<U64>(0x200).fixed<U32>(0));
  script.event(19, series(second_index, 1).fixed<U64>(0x300).fixed<U32>(0));
  script.end(collection, {.generation = 2});
  return script.bytes();
}

TEST_F(Holders, ComeFromARecordedWalkUnlessItLostAnEvent) {
  const auto found =
      parse_json(run_longpole({"memory", "--json", folder_.add("whole.nettrace", walk_of_heap(1))}).out);
  EXPECT_STREQ(found["holders"][0]["name"].GetString(),
               "static Recent (System.Collections.Generic.List<Shop.Order>)");
  EXPECT_EQ(found["holders"][0]["bytes"].GetInt(), 18'000'032);

  const std::string gapped = folder_.add("gapped.nettrace", walk_of_heap(2));
  const Outcome refused = run_longpole({"memory", "--holders", gapped});
  EXPECT_EQ(refused.exit_code, 1);
  EXPECT_THAT(refused.err, HasSubstr("lost events"));
  EXPECT_FALSE(parse_json(run_longpole({"memory", "--json", gapped}).out).HasMember("holders"));
}

TEST(HeapGraphCost, IsRefusedPastThePauseOrTheHeadroom) {
  const dotnet::HeapGraphCost cost = dotnet::heap_graph_cost(5e6, 5e6);
  EXPECT_NO_THROW(cost.check("it", 10 * kSecond, 1'000'000'000));
  EXPECT_THAT([&] { cost.check("it", kSecond, 1'000'000'000); },
              testing::ThrowsMessage<Error>(HasSubstr("--max-pause")));
  EXPECT_THAT([&] { cost.check("it", 10 * kSecond, 250'000'000); },
              testing::ThrowsMessage<Error>(HasSubstr("memory limit")));
}

}  // namespace
}  // namespace longpole
