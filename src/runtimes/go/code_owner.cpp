#include "runtimes/go/code_owner.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace longpole::go {
namespace {

// "No dot in the first element" is not enough: a module may be called `shop`.
constexpr std::array<std::string_view, 48> kStandardRoots{
    "archive", "arena",   "bufio",    "builtin", "bytes",  "cmp",      "compress", "container",
    "context", "crypto",  "database", "debug",   "embed",  "encoding", "errors",   "expvar",
    "flag",    "fmt",     "go",       "hash",    "html",   "image",    "index",    "io",
    "iter",    "log",     "maps",     "math",    "mime",   "net",      "os",       "path",
    "plugin",  "reflect", "regexp",   "slices",  "sort",   "strconv",  "strings",  "structs",
    "testing", "text",    "time",     "unicode", "unique", "unsafe",   "vendor",   "weak"};

// Plumbing that says how a goroutine waits, never why.
constexpr std::array<std::string_view, 4> kRuntimeRoots{"runtime", "internal", "sync", "syscall"};

constexpr std::array<std::string_view, 4> kDependencyMarks{"@v", "/vendor/", "/usr/share/gocode/",
                                                           "/pkg/mod/"};

// For builds whose paths bear no such mark.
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

}  // namespace

Owner guess_owner(std::string_view function, std::string_view file) {
  const std::string_view root = first_path_element(function);
  // A generated stub lives in the user's module, but stands between the caller and the library.
  if (file.ends_with(".pb.go") || file.ends_with(".pb.gw.go")) return Owner::dependency;
  if (root == "main") return Owner::user;
  // Assembly routines have no package, and generated ones start "type:".
  const bool has_no_package = !contains(function, ".") || contains(root, ":");
  if (has_no_package || std::ranges::count(kRuntimeRoots, root) > 0) return Owner::runtime;
  if (std::ranges::count(kStandardRoots, root) > 0) return Owner::standard_library;
  const bool is_dependency =
      file.starts_with("vendor/") ||
      std::ranges::any_of(kWellKnownDependencies,
                          [&](auto prefix) { return function.starts_with(prefix); }) ||
      std::ranges::any_of(kDependencyMarks, [&](auto mark) { return contains(file, mark); });
  return is_dependency ? Owner::dependency : Owner::user;
}

}  // namespace longpole::go
