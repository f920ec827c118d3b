#pragma once

#include <algorithm>
#include <cstddef>

namespace longpole::dotnet {

// As std::partition_point, but it searches outward from the end: what a walk asks about is mostly recent.
template <class Iterator>
Iterator recent_partition_point(Iterator begin, Iterator end, const auto& is_before) {
  for (std::ptrdiff_t stride = 1; end - begin > stride; stride *= 2) {
    const Iterator probe = end - stride;
    if (is_before(*probe)) {
      begin = probe + 1;
      break;
    }
    end = probe;
  }
  return std::ranges::partition_point(begin, end, is_before);
}

}  // namespace longpole::dotnet
