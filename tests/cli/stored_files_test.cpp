// What users stored with each release must open whole in every later one. tests/stored has a folder for each.
#include <gmock/gmock.h>

#include <algorithm>

#include "base/text.h"
#include "recorder/config.h"
#include "support/files.h"
#include "support/parsed_json.h"
#include "support/run_longpole.h"

namespace longpole {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

std::vector<fs::path> files_in(const fs::path& folder) {
  std::vector<fs::path> files(fs::directory_iterator(folder), {});
  std::ranges::sort(files);
  return files;
}

std::vector<fs::path> releases_with(const char* subfolder) {
  std::vector<fs::path> folders = files_in(fs::path(LONGPOLE_ROOT) / "tests/stored");
  std::erase_if(folders, [&](const fs::path& each) { return !fs::is_directory(each / subfolder); });
  return folders;
}

class StoredFiles : public testing::TestWithParam<fs::path> {
 protected:
  // Under the names that the recorder gave them. They are kept compressed, which their content shows.
  explicit StoredFiles(const char* subfolder = "") {
    for (const fs::path& file : files_in(GetParam() / subfolder)) {
      if (fs::is_directory(file)) continue;
      const fs::path name = file.extension() == ".zst" ? file.stem() : file.filename();
      folder_.add(name, read_file(file));
    }
  }

  [[nodiscard]] fs::path the_file(std::string_view extension) const {
    for (const fs::path& file : files_in(folder_.path())) {
      if (file.extension() == extension) return file;
    }
    throw std::runtime_error("this release has no file that ends in " + std::string(extension));
  }

  static checked_json::Document summary_of(fs::path snapshot) {
    return parse_json(read_file(snapshot.replace_extension(".json")));
  }

  static checked_json::Document whole_answer(const char* command, const fs::path& file) {
    const Outcome outcome = run_longpole({command, file, "--json"});
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    for (const char* loss : {"truncated", "damaged", "bad_log_lines", "newer_format"})
      EXPECT_THAT(outcome.out, testing::Not(HasSubstr(std::string("\"code\":\"") + loss)));
    return parse_json(outcome.out);
  }

  TempFolder folder_;
};

TEST_P(StoredFiles, AGoSnapshotGivesItsSummarysAnswer) {
  const fs::path snapshot = the_file(".trace");
  const auto summary = summary_of(snapshot);
  const auto answer = whole_answer("latency", snapshot);
  const JsonValue& then = summary["latency"]["endpoints"][0];
  const JsonValue& now = answer["endpoints"][0];
  EXPECT_STREQ(now["name"].GetString(), "GET /cart");
  EXPECT_EQ(now["requests"].GetInt(), then["requests"].GetInt());
  EXPECT_EQ(now["max_ns"].GetInt64(), then["max_ns"].GetInt64());

  const Outcome request =
      run_longpole({"latency", snapshot, "--request", summary["request"]["id"].GetString()});
  EXPECT_THAT(request.out, HasSubstr("(*priceList).reload"));
}

TEST_P(StoredFiles, ADotnetSnapshotGivesItsSummarysAnswer) {
  const fs::path snapshot = the_file(".nettrace");
  const auto summary = summary_of(snapshot);
  const auto answer = whole_answer("memory", snapshot);
  EXPECT_EQ(answer["collections"].GetInt(), summary["memory"]["collections"].GetInt());
  EXPECT_THAT(answer["gc_triggers"][0]["function"].GetString(), testing::StartsWith("Gallery."));
  EXPECT_STREQ(answer["gc_triggers"][0]["function"].GetString(),
               summary["memory"]["gc_triggers"][0]["function"].GetString());
}

TEST_P(StoredFiles, ASummaryOpensAsThePageOfItsSnapshot) {
  for (const char* extension : {".trace", ".nettrace"}) {
    const auto summary = summary_of(the_file(extension));
    const Outcome page = run_longpole({"report", the_file(extension).replace_extension(".json"), "-o", "-"});
    EXPECT_EQ(page.exit_code, 0) << page.err;
    EXPECT_THAT(page.out, HasSubstr(std::string(R"("trigger":")") + summary["trigger"].GetString()));
  }
}

TEST_P(StoredFiles, EveryCollectionOfAWatchLogIsRead) {
  const std::string log = read_file(the_file(".log"));
  constexpr std::string_view kMark = R"("type":"gc")";
  int lines = 0;
  for (std::size_t at = log.find(kMark); at != std::string::npos; at = log.find(kMark, at + 1)) ++lines;
  const auto answer = whole_answer("memory", the_file(".log"));
  EXPECT_GT(lines, 0);
  EXPECT_EQ(answer["collections"].GetInt(), lines);
  EXPECT_THAT(answer["gc_triggers"][0]["function"].GetString(), testing::StartsWith("Gallery."));
}

TEST_P(StoredFiles, TogetherTheyGiveAnAnswerForEachService) {
  const auto alone = whole_answer("memory", the_file(".nettrace"));
  fs::remove(the_file(".log"));
  const auto memory = whole_answer("memory", folder_.path());
  ASSERT_EQ(memory["services"].Size(), 2);
  const JsonValue& gallery = memory["services"][0];
  EXPECT_STREQ(gallery["source"].GetString(), "gallery");
  EXPECT_TRUE(gallery["gc_triggers"] == alone["gc_triggers"]);
  EXPECT_STREQ(memory["services"][1]["runtime"].GetString(), "go");

  EXPECT_EQ(whole_answer("latency", folder_.path())["services"].Size(), 2);
  const auto latency =
      parse_json(run_longpole({"latency", folder_.path(), "--endpoint", "GET /cart", "--json"}).out);
  ASSERT_EQ(latency["services"].Size(), 1);
  EXPECT_STREQ(latency["warnings"][0]["code"].GetString(), "service_skipped");
  const JsonValue& cart = latency["services"][0]["endpoints"][0];
  EXPECT_STREQ(cart["name"].GetString(), "GET /cart");
  const Outcome request =
      run_longpole({"latency", folder_.path(), "--request", cart["slowest"][0]["id"].GetString()});
  EXPECT_THAT(request.out, HasSubstr("(*priceList).reload"));
}

TEST_P(StoredFiles, AWatchLogAmongThemJoinsItsRuntime) {
  const auto memory = whole_answer("memory", folder_.path());
  ASSERT_EQ(memory["services"].Size(), 2);
  EXPECT_STREQ(memory["services"][0]["source"].GetString(), ".NET");
  EXPECT_GT(memory["services"][0]["collections"].GetInt(),
            whole_answer("memory", the_file(".nettrace"))["collections"].GetInt());
}

TEST_P(StoredFiles, AConfigKeepsItsMeaning) {
  const RecorderSettings settings = parse_config(read_file(the_file(".toml")), "longpole.toml");
  EXPECT_EQ(settings.out, "snapshots");
  EXPECT_EQ(settings.max_disk, 1U << 30);
  EXPECT_TRUE(settings.listen.has_value());
  EXPECT_EQ(settings.on_snapshot_timeout, 10 * kSecond);
  ASSERT_EQ(settings.targets.size(), 2);
  const TargetSettings& shop = settings.targets[0];
  EXPECT_EQ(shop.keep, 2 * kSecond);
  EXPECT_EQ(shop.rules.slower_than, kSecond);
  EXPECT_EQ(shop.rules.slower_than_at.at("GET /cart"), 25 * kMillisecond);
  EXPECT_EQ(shop.rules.slower_than_at.at("GET /events"), kForever);
  EXPECT_THAT(shop.app_prefixes, testing::ElementsAre("main."));
  const TargetSettings& gallery = settings.targets[1];
  EXPECT_EQ(gallery.target, "gallery");
  EXPECT_EQ(gallery.detail, RecordingDetail::light);
  EXPECT_EQ(gallery.rules.heap_over, std::uint64_t{8} << 30);
  EXPECT_EQ(gallery.rules.cooldown, 60 * kSecond);
}

INSTANTIATE_TEST_SUITE_P(Releases, StoredFiles, testing::ValuesIn(releases_with("")));

// What --save wrote, with its side files, and the answers that were printed then.
class SavedFiles : public StoredFiles {
 protected:
  SavedFiles() : StoredFiles("saved") {}

  [[nodiscard]] checked_json::Document printed(const char* name) const {
    return parse_json(read_file(folder_.path() / name));
  }
};

TEST_P(SavedFiles, ATraceFindsItsCalleeAndTheKernelsEvidence) {
  const auto then = printed("latency.json");
  const auto now = whole_answer("latency", folder_.path() / "slow.trace");
  EXPECT_STREQ(now["finding"]["function"].GetString(), "main.refreshRates");
  EXPECT_TRUE(now["finding"]["service"] == then["finding"]["service"]);
  EXPECT_STRNE(now["host"]["evidence"].GetString(), "samples");
  EXPECT_TRUE(now["host"]["evidence"] == then["host"]["evidence"]);
}

TEST_P(SavedFiles, AHeapProfileFindsItsProcess) {
  EXPECT_EQ(whole_answer("memory", folder_.path() / "heap.pprof")["process"]["rss_bytes"].GetInt64(),
            printed("memory.json")["process"]["rss_bytes"].GetInt64());
}

INSTANTIATE_TEST_SUITE_P(Releases, SavedFiles, testing::ValuesIn(releases_with("saved")));

// The snapshots of a caller and its callee.
class ChainedSnapshots : public StoredFiles {
 protected:
  ChainedSnapshots() : StoredFiles("chain") {}
};

TEST_P(ChainedSnapshots, TheCallersFindsTheCallees) {
  for (const fs::path& file : files_in(folder_.path())) {
    if (file.extension() != ".trace" || !contains(file.filename().string(), "-front-")) continue;
    const auto answer = whole_answer("latency", file);
    EXPECT_STREQ(answer["finding"]["function"].GetString(), "main.refreshRates");
    EXPECT_STREQ(answer["finding"]["service"].GetString(), "tax");
    return;
  }
  FAIL() << "This release has no snapshot of the caller.";
}

INSTANTIATE_TEST_SUITE_P(Releases, ChainedSnapshots, testing::ValuesIn(releases_with("chain")));

}  // namespace
}  // namespace longpole
