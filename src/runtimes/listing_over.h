// Ends a listing of events at --until, so that the rest of a long trace is not read.
#pragma once

#include <exception>
#include <functional>

namespace longpole {

class ListingOver : public std::exception {};

inline void list_until_over(const std::function<void()>& list) {
  try {
    list();
  } catch (const ListingOver&) {
    return;
  }
}

}  // namespace longpole
