#include "base/size.h"

#include <gtest/gtest.h>

namespace longpole {
namespace {

TEST(Size, NeedsAUnit) {
  EXPECT_EQ(parse_size("64MiB"), 64 << 20);
  EXPECT_EQ(parse_size("1.5kB"), 1500);
  for (const char* bad : {"64", "MB", "", "-1MB", "0B", "1e3B", "infB", "nanB", "1 MB", "99999999999TB"}) {
    EXPECT_EQ(parse_size(bad), std::nullopt) << bad;
  }
}

}  // namespace
}  // namespace longpole
