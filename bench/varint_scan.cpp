// The floor for any reader of a Go trace: it reads the file, decodes every varint, and does nothing with
// them.
#include <fcntl.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <span>
#include <vector>

int main(int argc, char** argv) {
  const int file = argc == 2 ? ::open(argv[1], O_RDONLY) : -1;
  if (file < 0) return 1;
  std::vector<std::uint8_t> chunk(std::size_t{1} << 18);
  unsigned long long sum = 0;
  std::uint64_t value = 0;
  unsigned shift = 0;
  for (ssize_t size = 0; (size = ::read(file, chunk.data(), chunk.size())) > 0;) {
    for (const std::uint8_t byte : std::span(chunk).first(size)) {
      value |= std::uint64_t{byte & 0x7fU} << (shift & 63);
      shift += 7;
      if (byte >= 0x80) continue;
      sum += value;
      value = shift = 0;
    }
  }
  std::printf("%llu\n", sum);
}
