#include "recording/saved_downstream.h"

#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <filesystem>

#include "base/text.h"
#include "formats/json_fields.h"

namespace longpole {
namespace {

constexpr std::string_view kDownstreamInfix = ".downstream-";

std::filesystem::path folder_of(const std::filesystem::path& file) {
  return file.has_parent_path() ? file.parent_path() : ".";
}

// A file may have been compressed since it was saved.
std::string as_found(const std::string& path) {
  std::error_code ignored;
  for (const char* extension : {"", ".zst", ".gz"}) {
    if (std::filesystem::exists(path + extension, ignored)) return path + extension;
  }
  return path;
}

}  // namespace

std::string downstream_prefix(const std::string& recording) {
  return recording + std::string(kDownstreamInfix);
}

bool is_downstream_file(std::string_view name) {
  return contains(name, kDownstreamInfix);
}

std::vector<std::string> downstream_files_of(const std::string& recording) {
  const std::filesystem::path prefix = downstream_prefix(recording);
  std::vector<std::string> files;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder_of(prefix), error), end; entry != end;
       entry.increment(error)) {
    if (entry->path().filename().string().starts_with(prefix.filename().string()))
      files.push_back(entry->path());
  }
  return files;
}

std::string downstream_json(const std::vector<SavedDownstream>& files) {
  rapidjson::StringBuffer buffer;
  rapidjson::Writer json(buffer);
  const auto field = [&](const char* key, const std::string& text) {
    json.Key(key);
    json.String(valid_utf8(text).c_str());
  };
  json.StartArray();
  for (const SavedDownstream& each : files) {
    json.StartObject();
    field("service", each.service);
    field("label", each.label);
    field("file", std::filesystem::path(each.file).filename());
    json.EndObject();
  }
  json.EndArray();
  return buffer.GetString();
}

// A list from elsewhere must not lead to a file outside its folder, or to a running service.
std::vector<SavedDownstream> parse_downstream(const JsonFields& holder, const std::string& recording) {
  std::vector<SavedDownstream> files;
  const std::filesystem::path folder = folder_of(recording);
  for (const auto& each : holder.list(kDownstreamKey)) {
    const JsonFields row(each);
    const std::filesystem::path name = std::filesystem::path(row.text("file")).filename();
    if (!name.empty())
      files.push_back(
          {std::string(row.text("service")), std::string(row.text("label")), as_found(folder / name)});
  }
  return files;
}

}  // namespace longpole
