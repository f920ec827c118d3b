// The recordings of other services that were saved with one, and cover the same seconds.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace longpole {

class JsonFields;

// The key under which FILE.host and a snapshot's summary list them.
inline constexpr const char* kDownstreamKey = "downstream_files";

struct SavedDownstream {
  std::string service;  // As the user gave it.
  std::string label;
  std::string file;
};

// What the names of the files that --save puts beside `recording` start with.
std::string downstream_prefix(const std::string& recording);
bool is_downstream_file(std::string_view name);
// Those that exist.
std::vector<std::string> downstream_files_of(const std::string& recording);

// One JSON array. It has only the files' names, since they lie beside the list.
std::string downstream_json(const std::vector<SavedDownstream>& files);
std::vector<SavedDownstream> parse_downstream(const JsonFields& holder, const std::string& recording);

}  // namespace longpole
