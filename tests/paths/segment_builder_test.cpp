#include "paths/segment_builder.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

namespace longpole {
namespace {

using testing::ElementsAre;

class Segments : public testing::Test, private CpuHogs {
 protected:
  using Paused = SegmentBuilder::Paused;

  struct Step {
    Kind kind = Kind::other;
    Nanos milliseconds = 0;
    Paused paused = Paused::if_it_ends_soon_after;
    std::optional<std::uint64_t> context;
  };

  // "kind milliseconds" for each segment, with a star if it has a culprit.
  std::vector<std::string> build(const std::vector<Step>& steps) {
    Nanos end = 0;
    for (const Step& step : steps) end += step.milliseconds * kMillisecond;
    StackTable stacks;
    const Stops stops({}, stacks, *this);
    SegmentBuilder builder(stops, pauses_, *this);
    builder.begin(end);
    Nanos until = end;
    for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
      const Nanos start = until - step->milliseconds * kMillisecond;
      builder.add(SegmentBuilder::kNoScope,
                  {.start = start,
                   .end = std::exchange(until, start),
                   .link = {.kind = step->kind},
                   .paused = step->paused,
                   .context = step->context},
                  [](const Link& link, std::vector<Link>& links) { links.push_back(link); });
    }
    const Path& path = builder.finish();
    EXPECT_TRUE(path.tiles(0, end));
    links_written = path.links.size();
    std::vector<std::string> words;
    for (const Segment& segment : path.segments) {
      const Chain chain = path.chain(segment);
      words.push_back(fmt::format("{} {}{}", name_of(kind_of(chain)), segment.duration() / kMillisecond,
                                  chain.back().role == Role::caused_by ? "*" : ""));
    }
    return words;
  }

  void pause(Nanos from, Nanos until) { pauses_.add({from * kMillisecond, until * kMillisecond}); }

  std::size_t links_written = 0;

 private:
  // One job has the CPUs for the first 10 ms.
  [[nodiscard]] std::optional<Hog> hog(Nanos /*start*/, Nanos end) const override {
    return end <= 10 * kMillisecond ? std::optional(Hog{}) : std::nullopt;
  }

  Pauses pauses_;
};

TEST_F(Segments, ThatAreAlikeAreJoined) {
  EXPECT_THAT(build({{Kind::network, 1}, {Kind::network, 2}, {Kind::lock, 3}}),
              ElementsAre("network 3", "lock 3"));
}

TEST_F(Segments, ShareAChainOnlyInOneContext) {
  const auto step = [](Kind kind, std::uint64_t context) {
    return Step{.kind = kind, .milliseconds = 1, .context = context};
  };
  EXPECT_THAT(build({step(Kind::lock, 7), step(Kind::network, 7), step(Kind::lock, 7), step(Kind::lock, 7),
                     step(Kind::network, 8)}),
              ElementsAre("lock 1", "network 1", "lock 2", "network 1"));
  EXPECT_EQ(links_written, 3);
}

TEST_F(Segments, DoNotShareAHog) {
  const Step wait{.kind = Kind::runnable, .milliseconds = 6, .context = 7};
  EXPECT_THAT(build({wait, wait}), ElementsAre("runnable 6*", "runnable 6"));
}

TEST_F(Segments, AreHeldUpByAPauseOnlyIfTheyEndInItsAftermath) {
  pause(10, 22);
  EXPECT_THAT(build({{Kind::network, 25}}), ElementsAre("network 10", "gc_pause 12*", "network 3"));
  EXPECT_THAT(build({{Kind::network, 26}}), ElementsAre("network 26"));
  EXPECT_THAT(build({{Kind::running, 90, Paused::always}}),
              ElementsAre("running 10", "gc_pause 12*", "running 68"));
  EXPECT_THAT(build({{Kind::sleep, 22, Paused::never}}), ElementsAre("sleep 22"));
}

TEST_F(Segments, ShareAPauseThatSpansThem) {
  pause(4, 8);
  EXPECT_THAT(build({{Kind::running, 6, Paused::always}, {Kind::gc_assist, 6, Paused::always}}),
              ElementsAre("running 4", "gc_pause 4*", "gc_assist 4"));
}

TEST_F(Segments, LookForAHogOnEachSideOfAPause) {
  pause(10, 20);
  EXPECT_THAT(build({{Kind::runnable, 30, Paused::always}}),
              ElementsAre("runnable 10*", "gc_pause 10*", "runnable 10"));
}

}  // namespace
}  // namespace longpole
