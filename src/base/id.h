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

// Whether each row of a table is at the index of its own id, so that the table can be looked up by id.
template <class Table, class Row, class Id>
constexpr bool is_indexed_by(const Table& table, Id Row::*id) {
  for (std::size_t index = 0; index < table.size(); ++index) {
    if (index_of(table[index].*id) != index) return false;
  }
  return true;
}

}  // namespace longpole
