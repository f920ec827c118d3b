#include <gmock/gmock.h>

#include "base/error.h"
#include "recorder/config.h"
#include "support/files.h"
#include "support/run_longpole.h"

namespace longpole {
namespace {

using testing::HasSubstr;

TEST(ConfigValues, ATildeIsTheHomeFolder) {
  const TempFolder home;
  const std::string config =
      home.add("c.toml", "out = \"~/x\"\nmax_disk = \"2G\"\n[[target]]\nurl = \"localhost:1\"");
  run_longpole({"record", "--config", config, "--duration", "1ms"}, "HOME=" + home.path().string());
  EXPECT_TRUE(std::filesystem::is_directory(home.path() / "x"));
  EXPECT_EQ(parse_config("out = \"~root/x\"\n[[target]]\npid = 1", "c").out, "/root/x");
  EXPECT_THAT([] { parse_config("out = \"~nobody-at-all/x\"\n[[target]]\npid = 1", "c"); },
              testing::ThrowsMessage<UsageError>(HasSubstr("line 1: out starts with '~nobody-at-all'")));
}

TEST(ConfigValues, AUrlNeedsAPort) {
  EXPECT_THAT(
      [] { parse_config("[[target]]\nurl = \"localhost\"", "c"); },
      testing::ThrowsMessage<UsageError>(HasSubstr("line 2: url is not a valid address: it needs a port")));
}

TEST(ConfigValues, CertificatesAtTheTopAreNotForATargetThatAsksForPlainHttp) {
  const RecorderSettings settings =
      parse_config("ca_file = \"ca\"\n[[target]]\nurl = \"a:1\"\n[[target]]\nurl = \"http://b:1\"", "c");
  EXPECT_TRUE(settings.targets.at(0).http.wants_tls());
  EXPECT_FALSE(settings.targets.at(1).http.wants_tls());
}

}  // namespace
}  // namespace longpole
