// Walks every request in a trace, not just a sample, and fails unless each path tiles its request exactly.
#include <cstdint>
#include <exception>
#include <iostream>
#include <span>

#include "queries/sources/input_file.h"

namespace longpole {
namespace {

struct TilingCheck final : RequestSink {
  bool offer(const Request& /*request*/) override { return true; }

  void take(const Request& request, const Path& path, std::vector<Annotation> /*annotations*/) override {
    ++requests;
    segments += path.segments.size();
    if (path.tiles(request.start, request.end)) return;
    ++failures;
    std::cerr << "request " << request.id.to_string() << " is not tiled by its path\n";
  }

  std::uint64_t requests = 0;
  std::uint64_t segments = 0;
  std::uint64_t failures = 0;
};

bool check(const char* file) {
  Warnings warnings;
  StackTable stacks;
  TilingCheck tiling;
  InputFile input({file});
  input.runtime_of_trace().read(input, {.requests = {{tiling, stacks, warnings}}});
  std::cout << tiling.requests << " requests, " << tiling.segments << " segments, " << tiling.failures
            << " not tiled\n";
  return tiling.requests > 0 && tiling.failures == 0;
}

}  // namespace
}  // namespace longpole

int main(int argc, char** argv) {
  const std::span arguments(argv, static_cast<std::size_t>(argc));
  try {
    if (arguments.size() == 2) return longpole::check(arguments[1]) ? 0 : 1;
    std::cerr << "usage: check_paths TRACE\n";
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
  }
  return 2;
}
