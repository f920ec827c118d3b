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

TEST(Size, IsAlsoReadAsDockerAndKubernetesSpellIt) {
  for (const char* text : {"2G", "2g", "2gb", "2Gi", "2gib", "2048m", "2048Mi"})
    EXPECT_EQ(parse_size(text), 1U << 31) << text;
  EXPECT_EQ(parse_size("2GB"), 2'000'000'000);
  EXPECT_EQ(parse_size("2GiBs"), std::nullopt);
}

}  // namespace
}  // namespace longpole
