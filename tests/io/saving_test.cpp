#include <gtest/gtest.h>

#include <chrono>

#include "base/error.h"
#include "io/atomic_file.h"
#include "recording/capture_cache.h"
#include "support/files.h"

namespace longpole {
namespace {

namespace fs = std::filesystem;

std::ptrdiff_t files_in(const TempFolder& folder) {
  return std::distance(fs::directory_iterator(folder.path()), {});
}

TEST(AtomicFile, LeavesNoTraceUnlessCommitted) {
  const TempFolder folder;
  const std::string path = folder.add("a", "earlier");
  AtomicFile(path).write(as_bytes("later"));
  EXPECT_EQ(read_file(path), "earlier");
  EXPECT_EQ(files_in(folder), 1);
}

TEST(AtomicFile, ReplacesWhatALinkPointsToWithAPrivateFile) {
  const TempFolder folder;
  const std::string path = folder.add("a", "earlier");
  fs::create_symlink(path, folder.path() / "link");
  AtomicFile file(folder.path() / "link");
  file.write(as_bytes("later and cut"));
  file.shorten_to(5);
  file.commit();
  EXPECT_EQ(read_file(path), "later");
  EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_EQ(files_in(folder), 2);
}

TEST(AtomicFile, FailsAtOnceWhereItCannotWrite) {
  const TempFolder folder;
  EXPECT_THROW(AtomicFile(folder.path() / "missing" / "a"), Error);
  EXPECT_THROW(AtomicFile{folder.path()}, Error);
}

TEST(CaptureCache, KeepsTheNewestAndWhatIsNotItsOwn) {
  const TempFolder folder;
  const auto now = fs::file_time_type::clock::now();
  fs::last_write_time(folder.add("notes.txt", ""), now - std::chrono::hours(99));
  for (int age = 0; age < 8; ++age) {
    fs::last_write_time(folder.add("capture-" + std::to_string(age), "x"), now - std::chrono::hours(age));
  }
  Warnings warnings;
  prune_cache(folder.path() / "capture-0", warnings);
  EXPECT_EQ(warnings.entries().at(0).count, 3);
  EXPECT_EQ(files_in(folder), kMaxCachedCaptures + 1);
  EXPECT_TRUE(fs::exists(folder.path() / "capture-4"));
  EXPECT_TRUE(fs::exists(folder.path() / "notes.txt"));
}

}  // namespace
}  // namespace longpole
