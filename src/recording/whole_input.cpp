#include "recording/whole_input.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <new>

#include "base/error.h"
#include "base/size.h"
#include "recording/memory_room.h"

namespace longpole {
namespace {

// Pages cost nothing until they are written.
constexpr std::size_t kPagesAhead = 8 << 20;

}  // namespace

WholeInput::WholeInput(Input& input, const Kind& kind) {
  MemoryRoom room;
  bool has_room = true;
  // Without room the rest is only counted, since the error depends on the size.
  for (Bytes chunk = input.next(); !chunk.empty(); chunk = input.next()) {
    const std::size_t size = size_ + chunk.size();
    if (size > kind.limit) {
      throw Error(
          fmt::format("{} expands past {} MiB, the limit for {}", input.name(), kind.limit >> 20, kind.name),
          "Record a shorter one.");
    }
    if (has_room && size > pages_.get_deleter().bytes) {
      has_room = room.fits(size + kPagesAhead);
      has_room ? grow_to(size + kPagesAhead) : pages_.reset();
    }
    if (has_room) std::ranges::copy(chunk, pages_.get() + size_);
    size_ = size;
  }
  if (!has_room)
    room.refuse(kind.usual_need(size_), input.name(), format_bytes(size_) + " unpacked",
                "Or record a shorter one.");
}

void WholeInput::grow_to(std::size_t capacity) {
  void* grown = pages_
                    ? ::mremap(pages_.get(), pages_.get_deleter().bytes, capacity, MREMAP_MAYMOVE)
                    : ::mmap(nullptr, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (grown == MAP_FAILED) throw std::bad_alloc();
  [[maybe_unused]] const std::uint8_t* moved = pages_.release();
  pages_ = {static_cast<std::uint8_t*>(grown), Unmap{capacity}};
}

void WholeInput::Unmap::operator()(std::uint8_t* pages) const {
  ::munmap(pages, bytes);
}

}  // namespace longpole
