// Typed ids are enums over an index; these convert them.
#pragma once

#include <cstddef>
#include <type_traits>

namespace longpole {

template <class Id>
requires std::is_enum_v<Id>
constexpr std::size_t index_of(Id id) {
  return static_cast<std::size_t>(id);
}

template <class Id>
requires std::is_enum_v<Id>
constexpr Id id_at(std::size_t index) {
  return static_cast<Id>(index);
}

}  // namespace longpole
