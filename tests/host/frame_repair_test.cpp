#include "host/frame_repair.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <map>

namespace longpole {
namespace {

using testing::ElementsAre;

// Addresses in the innermost function, and in its callers.
constexpr std::uint64_t kLeaf = 0x7f00'0000'1000;
constexpr std::uint64_t kWrapper = kLeaf + 0x1000;
constexpr std::uint64_t kCaller = kLeaf + 0x2000;
constexpr std::uint64_t kOuter = kLeaf + 0x3000;
// The stack's words are numbered from here.
constexpr std::uint64_t kStack = 0x7ffc'0000'0000;

constexpr std::uint64_t word(std::uint64_t number) {
  return kStack + 8 * number;
}

std::vector<std::uint64_t> repaired(const std::vector<std::uint64_t>& chain, std::size_t first_word,
                                    std::uint64_t frame_pointer, const std::vector<std::uint64_t>& words,
                                    const std::map<std::uint64_t, std::vector<std::uint8_t>>& code = {}) {
  FrameRepair repair([&](std::uint64_t address, std::span<std::uint8_t> buffer) -> std::size_t {
    return code.contains(address) ? std::ranges::copy(code.at(address), buffer.begin()).out - buffer.begin()
                                  : 0;
  });
  const Bytes bytes(reinterpret_cast<const std::uint8_t*>(words.data()), 8 * words.size());
  return repair.repaired(chain, {word(first_word), frame_pointer, bytes.subspan(8 * first_word)});
}

TEST(FrameRepair, FindsTheCallerOfALeafThatPushesNothing) {
  EXPECT_THAT(repaired({kLeaf, kOuter}, 1, word(2), {0, kCaller, word(8), kOuter}),
              ElementsAre(kLeaf, kCaller, kOuter));
}

TEST(FrameRepair, FindsTheCallerOfAWrapperOnlyIfItKeepsNoFramePointer) {
  const std::vector<std::uint64_t> chain{kLeaf, kWrapper, kOuter};
  const std::vector<std::uint64_t> words{word(6), kWrapper, 1, 2, 3, kCaller, word(12), kOuter};
  // mov eax, ebx; add rsp, 16; pop rbx; ret
  EXPECT_THAT(
      repaired(chain, 0, word(0), words, {{kWrapper, {0x8b, 0xc3, 0x48, 0x83, 0xc4, 0x10, 0x5b, 0xc3}}}),
      ElementsAre(kLeaf, kWrapper, kCaller, kOuter));
  // pop rbp; ret; and then the next function's end.
  EXPECT_EQ(repaired(chain, 0, word(0), words, {{kWrapper, {0x5d, 0xc3, 0x48, 0x83, 0xc4, 0x18, 0xc3}}}),
            chain);
  EXPECT_EQ(repaired(chain, 0, word(0), words), chain);
}

TEST(FrameRepair, FindsTheCallerUnderAReplacedFunction) {
  const std::uint64_t old_body = kLeaf + 0x100;
  EXPECT_THAT(repaired({kLeaf, old_body, kOuter}, 0, word(0),
                       {word(6), old_body, 1, 2, word(6), kCaller, word(12), kOuter}),
              ElementsAre(kLeaf, old_body, kCaller, kOuter));
}

TEST(FrameRepair, IsNotStoppedByWhatANativeHelperLeftOnTheStack) {
  const std::uint64_t helper = kLeaf + 0x10'0000;
  EXPECT_THAT(repaired({kLeaf, 0, kOuter}, 0, word(0),
                       {word(6), 0, word(6), helper, word(6), kCaller, word(12), kOuter}),
              ElementsAre(kLeaf, 0, helper, kCaller, kOuter));
}

TEST(FrameRepair, LeavesAChainAloneWithoutTheStacksBytes) {
  EXPECT_THAT(repaired({kLeaf, kCaller, kOuter}, 0, 0, {}), ElementsAre(kLeaf, kCaller, kOuter));
}

}  // namespace
}  // namespace longpole
