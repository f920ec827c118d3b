#include "io/rotating_log.h"

#include <gtest/gtest.h>

#include "base/error.h"
#include "support/files.h"

namespace longpole {
namespace {

class Log : public testing::Test {
 protected:
  TempFolder folder;
  std::string path = folder.path() / "gc.log";
  Warnings warnings;
};

TEST_F(Log, RotatesAtWholeLinesAndKeepsTheNewest) {
  RotatingLog log(path, {.file_bytes = 5, .older_files = 2}, warnings);
  for (const char* line : {"a\n", "b\n", "c\n", "d\n", "e\n", "f\n", "g\n"}) log.write(line);
  EXPECT_EQ(read_file(path + ".2") + "|" + read_file(path + ".1") + "|" + read_file(path),
            "c\nd\n|e\nf\n|g\n");
  EXPECT_FALSE(std::filesystem::exists(path + ".3"));
  EXPECT_TRUE(warnings.has(Warning::log_trimmed));
}

TEST_F(Log, IsStartedAgainWhenItIsDeletedOrMoved) {
  RotatingLog log(path, {}, warnings);
  log.write("a\n");
  std::filesystem::rename(path, path + ".moved");
  log.write("b\n");
  EXPECT_EQ(read_file(path + ".moved") + "|" + read_file(path), "a\n|b\n");
  std::filesystem::remove(path);
  log.write("c\n");
  EXPECT_EQ(read_file(path), "c\n");
  EXPECT_TRUE(warnings.has(Warning::log_replaced));
}

TEST_F(Log, AHalfWrittenLastLineDoesNotSpoilTheNext) {
  write_file(path, "whole\nhal");
  RotatingLog(path, {}, warnings).write("next\n");
  EXPECT_EQ(read_file(path), "whole\nhal\nnext\n");
}

TEST_F(Log, AFullDiskIsCountedAndNotFatal) {
  RotatingLog log("/dev/full", {}, warnings);
  log.write("a\n");
  log.write("b\n");
  ASSERT_TRUE(warnings.has(Warning::log_failed));
  EXPECT_EQ(warnings.entries().front().count, 2);
}

TEST_F(Log, RefusesABadPathAndASecondWriter) {
  EXPECT_THROW(RotatingLog(path + "/no/such", {}, warnings), Error);
  const RotatingLog first(path, {}, warnings);
  EXPECT_THROW(RotatingLog(path, {}, warnings), Error);
}

}  // namespace
}  // namespace longpole
