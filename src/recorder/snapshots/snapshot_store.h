// The folder of snapshots. It recognises its own files by a checksum in their names, and removes no others.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "base/file_descriptor.h"
#include "base/time.h"
#include "recorder/triggers/trigger.h"

namespace longpole {

class SnapshotStore {
 public:
  struct File {
    std::string name;
    std::uint64_t bytes = 0;
  };

  // A snapshot with its summary, or whichever of them is left.
  struct Entry {
    std::string stem;
    std::string series;              // Its target and trigger.
    std::vector<std::string> files;  // The summary comes first.
    std::uint64_t bytes = 0;
  };

  // Creates the folder for its owner only. Throws Error unless a file can be written there.
  SnapshotStore(std::filesystem::path folder, std::uint64_t max_bytes);

  // Returns a path without an extension.
  [[nodiscard]] std::filesystem::path new_path(std::string_view target, WallTime time,
                                               TriggerKind trigger) const;
  // Oldest first.
  [[nodiscard]] std::vector<Entry> snapshots() const;
  // False if its files could not be removed.
  [[nodiscard]] bool remove(const Entry& snapshot) const;

  // Snapshots and summaries, oldest first.
  [[nodiscard]] std::vector<File> files() const;
  // The result is not open unless `name` is one of files(). `name` may be untrusted text.
  [[nodiscard]] FileDescriptor open(const std::string& name) const;

  [[nodiscard]] std::uint64_t max_bytes() const { return max_bytes_; }
  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }

 private:
  void make_folder() const;

  std::filesystem::path folder_;
  std::uint64_t max_bytes_;
};

}  // namespace longpole
