// Public test files and the reference readers' figures for them, in the folder that LONGPOLE_CORPUS names.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <string>

#include "support/files.h"
#include "support/parsed_json.h"

namespace longpole {

class CorpusTest : public testing::Test {
 protected:
  // NOLINTBEGIN(concurrency-mt-unsafe): nothing sets variables.
  void SetUp() override {
    const char* folder = std::getenv("LONGPOLE_CORPUS");
    ASSERT_FALSE(folder == nullptr && std::getenv("CI") != nullptr) << "CI must set LONGPOLE_CORPUS";
    if (folder == nullptr) GTEST_SKIP() << "LONGPOLE_CORPUS is not set";
    folder_ = folder;
    expected_ = parse_json(read_file(folder_ / "expected.json"));
  }
  // NOLINTEND(concurrency-mt-unsafe)

  [[nodiscard]] std::string path_of(const std::string& name) const { return (folder_ / name).string(); }
  // Recordings of services that we did not design lie beside the corpus.
  [[nodiscard]] std::string field_path_of(const std::string& name) const {
    return path_of("../field/" + name);
  }

  // Calls visit(path, figures) for each file of a format, and returns how many there were.
  template <class Visit>
  int for_each_file(const std::string& format, Visit visit) const {
    int count = 0;
    for (const auto& entry : expected_.GetObject()) {
      if (entry.value["format"].GetString() != format) continue;
      SCOPED_TRACE(entry.name.GetString());
      visit(path_of(entry.name.GetString()), entry.value);
      ++count;
    }
    return count;
  }

 private:
  std::filesystem::path folder_;
  checked_json::Document expected_;
};

}  // namespace longpole
