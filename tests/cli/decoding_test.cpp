#include <gmock/gmock.h>

#include "support/files.h"
#include "support/run_longpole.h"

namespace longpole {
namespace {

// How many times over a command reads its files, by the kernel's count. Peeking at a file adds a little.
double readings_by(const std::vector<std::string>& arguments, std::uintmax_t bytes) {
  // A shell's count includes the children that it has waited for.
  const Outcome outcome = run_longpole(
      arguments, R"(counting() { "$@" >/dev/null && sed -n 's/rchar: //p' /proc/$$/io; }; counting)");
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  return std::stod(outcome.out) / static_cast<double>(bytes);
}

class ReportsDecoding : public testing::Test {
 protected:
  std::string unpacked(const std::string& name) {
    const std::string path = folder_.path() / name;
    const std::string packed = std::string(LONGPOLE_ROOT) + "/tests/page/" + name + ".zst";
    EXPECT_EQ(run_binary("zstd", {"-qd", packed, "-o", path}).exit_code, 0);
    bytes_ += std::filesystem::file_size(path);
    return path;
  }

  TempFolder folder_;
  std::uintmax_t bytes_ = 0;
};

TEST_F(ReportsDecoding, ReadsANettraceTwice) {
  const std::string web = unpacked("web.nettrace");
  EXPECT_NEAR(readings_by({"report", web, "-o", "-"}, bytes_), 2.25, 0.25);

  const std::string semaphore = unpacked("semaphore.nettrace");
  EXPECT_NEAR(readings_by({"report", web, semaphore, "-o", "-"}, bytes_), 2.25, 0.25);
}

}  // namespace
}  // namespace longpole
