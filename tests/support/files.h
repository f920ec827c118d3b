#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace longpole {

std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, std::string_view content);

// The recording that `make demo` explains.
std::filesystem::path shop_trace();

// Removed, with all in it, at the end of its life.
class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  // Returns the new file's path.
  std::string add(const std::string& name, std::string_view content) const;

 private:
  std::filesystem::path path_;
};

}  // namespace longpole
