#include "queries/sources/folders.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <optional>

#include "base/error.h"
#include "queries/sources/input_file.h"

namespace longpole {
namespace {

constexpr int kDeepestFolder = 2;

class FileChooser {
 public:
  explicit FileChooser(std::span<const Format> wanted) : wanted_(wanted) {}

  void add_folder(const std::string& folder, int depth = 0) {
    std::error_code error;
    std::vector<std::string> files;
    std::vector<std::string> subfolders;
    for (std::filesystem::directory_iterator entry(folder, error), end; entry != end;
         entry.increment(error)) {
      std::error_code ignored;
      // A hidden file may be a snapshot that is still being written.
      const bool is_hidden = entry->path().filename().string().starts_with('.');
      if (entry->is_regular_file(ignored) && !is_hidden) files.push_back(entry->path());
      if (entry->is_directory(ignored) && !entry->is_symlink(ignored) && !is_hidden)
        subfolders.push_back(entry->path());
    }
    if (error && depth == 0) {
      throw Error(fmt::format("cannot list {}: {}", folder, error.message()),
                  "Run as a user who may read it.");
    }
    std::ranges::sort(files);

    const std::size_t chosen_before = chosen_.size();
    std::vector<std::string> profiles;
    bool has_others = false;
    for (const std::string& file : files) {
      const std::optional<FileType> type = type_of(file);
      if (type && !is_wanted(*type, file)) continue;
      const std::optional<Format> format = type ? std::optional(type->format) : std::nullopt;
      const bool is_profile = format == Format::pprof || format == Format::heap_graph;
      has_others |= !is_profile && std::ranges::count(wanted_, format) > 0;
      (is_profile ? profiles : chosen_).push_back(file);
    }
    if (!has_others) chosen_.insert(chosen_.end(), profiles.begin(), profiles.end());

    // If the folder has no recordings, try its subfolders, since a bucket may have one per replica.
    if (chosen_.size() > chosen_before || depth == kDeepestFolder) return;
    std::ranges::sort(subfolders);
    for (const std::string& subfolder : subfolders) add_folder(subfolder, depth + 1);
  }

  void add_source(const std::string& source) {
    std::error_code ignored;
    const bool can_peek = source != "-" && std::filesystem::is_regular_file(source, ignored);
    const std::optional<FileType> type = can_peek ? type_of(source) : std::nullopt;
    if (!type || is_wanted(*type, source)) chosen_.push_back(source);
  }

  std::vector<std::string> finish(const std::string& cause) {
    if (chosen_.empty()) throw Error(cause, next_step_);
    return std::move(chosen_);
  }

 private:
  // Returns nothing if the file cannot be opened. It may be a recording, so it is kept for the command to
  // say why it is left out.
  static std::optional<FileType> type_of(const std::string& file) {
    try {
      return recognize_file(Input({file}).start()).type;
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  bool is_wanted(const FileType& type, const std::string& file) {
    if (!type.remedy.empty()) next_step_ = fmt::format("For {}: {}", file, type.remedy);
    // An unreadable trace stays, so that the command says that it is left out.
    return type.format == Format::unreadable_trace || std::ranges::count(wanted_, type.format) > 0;
  }

  std::span<const Format> wanted_;
  std::vector<std::string> chosen_;
  std::string next_step_ = "`longpole info FILE` says what a file is.";
};

}  // namespace

std::vector<std::string> expand_folders(std::span<const std::string> sources,
                                        std::span<const Format> wanted) {
  const auto is_folder = [](const std::string& source) {
    std::error_code ignored;
    return source != "-" && std::filesystem::is_directory(source, ignored);
  };
  if (sources.empty() || (sources.size() == 1 && !is_folder(sources[0])))
    return {sources.begin(), sources.end()};
  FileChooser chooser(wanted);
  for (const std::string& source : sources) {
    if (is_folder(source)) {
      chooser.add_folder(source);
    } else {
      chooser.add_source(source);
    }
  }
  return chooser.finish(sources.size() == 1
                            ? sources[0] + " is a folder with no recording for this command in it"
                            : "none of the files is a recording for this command");
}

}  // namespace longpole
