#include "runtimes/go/symbols/code_owner.h"

#include <algorithm>
#include <array>
#include <string>

#include "base/text.h"

namespace longpole::go {
namespace {

// Where Go's installers and Docker images put the standard library.
constexpr std::string_view kUsualStandardFolder = "/usr/local/go/src/";

// For paths that do not show where a package lies. "No dot in the first element" is not enough: a module may
// be called `shop`.
constexpr std::array<std::string_view, 50> kStandardRoots{
    "archive", "arena",    "bufio",   "builtin", "bytes",    "cmp",     "compress", "container", "context",
    "crypto",  "database", "debug",   "embed",   "encoding", "errors",  "expvar",   "flag",      "fmt",
    "go",      "hash",     "html",    "image",   "index",    "io",      "iter",     "log",       "maps",
    "math",    "mime",     "net",     "os",      "path",     "plugin",  "reflect",  "regexp",    "simd",
    "slices",  "sort",     "strconv", "strings", "structs",  "testing", "text",     "time",      "unicode",
    "unique",  "unsafe",   "uuid",    "vendor",  "weak"};

// Plumbing that says how a goroutine waits, never why.
constexpr std::array<std::string_view, 4> kRuntimeRoots{"runtime", "internal", "sync", "syscall"};

constexpr std::array<std::string_view, 6> kDependencyMarks{"@v",       "/third_party/",      "/thirdparty/",
                                                           "/vendor/", "/usr/share/gocode/", "/pkg/mod/"};

// For builds whose paths have none of the marks above.
constexpr std::array<std::string_view, 9> kWellKnownDependencies{
    "google.golang.org/",        "golang.org/x/",         "github.com/lib/pq",  "github.com/jackc/",
    "github.com/go-sql-driver/", "github.com/gin-gonic/", "github.com/go-chi/", "gorm.io/",
    "go.opentelemetry.io/"};

// "net/http.(*conn).serve" gives "net"; "go.uber.org/zap.New" gives "go.uber.org".
std::string_view first_path_element(std::string_view function) {
  const std::string_view path = function.substr(0, function.find_first_of("(["));
  const std::size_t slash = path.find('/');
  return path.substr(0, slash == std::string_view::npos ? path.find('.') : slash);
}

bool is_standard(std::string_view root, std::string_view file, std::string_view standard_folder) {
  const std::string_view folder = standard_folder.empty() ? kUsualStandardFolder : standard_folder;
  if (file.starts_with(folder) && file.substr(folder.size()).starts_with(std::string(root) + '/'))
    return true;
  // The user's module may have a name that a later release gave to a package of its own.
  const bool is_elsewhere = !standard_folder.empty() && file.starts_with('/') && !file.starts_with(folder);
  return !is_elsewhere && std::ranges::count(kStandardRoots, root) > 0;
}

}  // namespace

std::string_view standard_folder_in(std::string_view function, std::string_view file) {
  for (const std::string_view package : {"runtime", "sync", "net/http"}) {
    if (!function.starts_with(package)) continue;
    const std::string_view folder = file.substr(0, file.rfind('/'));
    if (folder.ends_with("/src/" + std::string(package)))
      return folder.substr(0, folder.size() - package.size());
  }
  return {};
}

Owner guess_owner(std::string_view function, std::string_view file, std::string_view standard_folder) {
  const std::string_view root = first_path_element(function);
  // A generated stub lives in the user's module, but stands between the caller and the library.
  if (file.ends_with(".pb.go") || file.ends_with(".pb.gw.go")) return Owner::dependency;
  if (root == "main") return Owner::user;
  // A bare proxy has no code of the user's, and this is the name that its requests are known by.
  if (function == "net/http/httputil.(*ReverseProxy).ServeHTTP") return Owner::dependency;
  // Assembly routines have no package, and generated ones start "type:".
  const bool has_no_package = !contains(function, ".") || contains(root, ":");
  if (has_no_package || std::ranges::count(kRuntimeRoots, root) > 0) return Owner::runtime;
  if (is_standard(root, file, standard_folder)) return Owner::standard_library;
  const bool is_dependency =
      file.starts_with("vendor/") ||
      std::ranges::any_of(kWellKnownDependencies,
                          [&](auto prefix) { return function.starts_with(prefix); }) ||
      std::ranges::any_of(kDependencyMarks, [&](auto mark) { return contains(file, mark); });
  return is_dependency ? Owner::dependency : Owner::user;
}

std::string_view enclosing_function(std::string_view function) {
  constexpr std::array<std::string_view, 5> kMarks{".func", ".gowrap", ".deferwrap", "-range", "."};
  std::string_view name = function;
  while (true) {
    const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
    const auto mark = std::ranges::find_if(kMarks, [stem](auto each) { return stem.ends_with(each); });
    if (stem == name || mark == kMarks.end()) break;
    const std::string_view outer = stem.substr(0, stem.size() - mark->size());
    // "main.func1" is a function that someone gave that name.
    if (!contains(outer.substr(outer.rfind('/') + 1), ".")) break;
    name = outer;
  }
  return name == function ? std::string_view() : name;
}

}  // namespace longpole::go
