#include "base/home_folder.h"

#include <glob.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace longpole {

std::string with_home_expanded(const std::string& path) {
  if (!path.starts_with('~')) return path;
  const std::size_t slash = std::min(path.find('/'), path.size());
  const std::string tilde = path.substr(0, slash);
  glob_t found{};
  // NOLINTNEXTLINE(concurrency-mt-unsafe): settings are read before there is a second thread.
  const bool is_known = ::glob(tilde.c_str(), GLOB_TILDE_CHECK | GLOB_NOCHECK, nullptr, &found) == 0;
  const std::string home = is_known ? found.gl_pathv[0] : tilde;
  ::globfree(&found);
  if (!home.starts_with('/'))
    throw UsageError("starts with " + shell_word(tilde) + ", but that home folder is not known",
                     "Give the whole path.");
  return home + path.substr(slash);
}

}  // namespace longpole
