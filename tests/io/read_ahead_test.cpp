#include "io/read_ahead.h"

#include <gtest/gtest.h>

#include <atomic>
#include <string>

#include "base/error.h"

namespace longpole {
namespace {

// Gives "0 ", "1 " and so on, and fails if asked for more than `count`.
class CountingSource : public ByteSource {
 public:
  CountingSource(int count, bool fails, std::atomic<int>& given)
      : count_(count), fails_(fails), given_(given) {}

  Bytes next() override {
    if (given_ == count_ && fails_) throw Error("the disk broke", "Mend it.");
    if (given_ == count_) return {};
    chunk_ = std::to_string(given_++) + " ";
    return as_bytes(chunk_);
  }

 private:
  int count_;
  bool fails_;
  std::atomic<int>& given_;
  std::string chunk_;
};

TEST(ReadAhead, GivesEveryByteInOrderAndStaysWithinItsBound) {
  constexpr int kChunks = 5000;
  constexpr int kMaxBytes = 64;
  std::atomic<int> given = 0;
  const auto source = read_ahead(std::make_unique<CountingSource>(kChunks, false, given), kMaxBytes);
  for (int index = 0; index < kChunks; ++index) {
    ASSERT_EQ(as_text(source->next()), std::to_string(index) + " ");
    ASSERT_LE(given - index, kMaxBytes / 2 + 2);
  }
  EXPECT_TRUE(source->next().empty());
  EXPECT_TRUE(source->next().empty());
}

TEST(ReadAhead, GivesAFailureAfterTheBytesBeforeIt) {
  std::atomic<int> given = 0;
  const auto source = read_ahead(std::make_unique<CountingSource>(2, true, given), 1024);
  EXPECT_EQ(as_text(source->next()), "0 ");
  EXPECT_EQ(as_text(source->next()), "1 ");
  EXPECT_THROW(source->next(), Error);
}

TEST(ReadAhead, StopsReadingWhenItIsLetGo) {
  std::atomic<int> given = 0;
  auto source = read_ahead(std::make_unique<CountingSource>(1'000'000, false, given), 64);
  EXPECT_EQ(as_text(source->next()), "0 ");
  source.reset();
  EXPECT_LT(given, 40);
}

}  // namespace
}  // namespace longpole
