// The folder of snapshots. It knows its own files by a check in their names, and removes no other.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "base/file_descriptor.h"
#include "base/time.h"
#include "recorder/trigger.h"

namespace longpole {

class SnapshotStore {
 public:
  struct File {
    std::string name;
    std::uint64_t bytes = 0;
  };

  // Makes the folder, privately, and throws Error unless a file can be written there.
  SnapshotStore(std::filesystem::path folder, std::uint64_t max_bytes);

  // Without an extension.
  [[nodiscard]] std::filesystem::path new_path(std::string_view target, WallTime time,
                                               TriggerKind trigger) const;
  // Removes the oldest snapshots, each with its summary, until the rest fit. `newest` always stays.
  void prune(const std::filesystem::path& newest) const;

  // Snapshots and summaries, oldest first.
  [[nodiscard]] std::vector<File> files() const;
  // Not open unless `name` is one of files(). Any text is safe to ask for.
  [[nodiscard]] FileDescriptor open(const std::string& name) const;

  [[nodiscard]] std::uint64_t max_bytes() const { return max_bytes_; }
  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }

 private:
  void make_folder() const;

  std::filesystem::path folder_;
  std::uint64_t max_bytes_;
};

}  // namespace longpole
