#include <gmock/gmock.h>

#include "support/text_trace.h"
#include "support/traced.h"

namespace longpole {
namespace {

// On a starved machine, Go 1.22 dates a few of a generation's last events well into the next.
TEST(LateEvents, NeitherLoseNorStretchTheNextGenerationsRequests) {
  const Traced traced(encode_text_trace(R"(
       0 2 log 0 a b
    1000 2 log 0 a b
    1001 1 begin 1 r
    1400 2 preempt
    clock-back
    generation
    1004 1 end 1
    1010 1 begin 2 r
    1015 1 end 2)"));
  EXPECT_THAT(traced.listed(), testing::ElementsAre("r 3", "r 5"));
  EXPECT_THAT(traced.warnings.entries(), testing::IsEmpty());
}

}  // namespace
}  // namespace longpole
