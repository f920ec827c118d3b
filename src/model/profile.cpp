#include "model/profile.h"

#include <algorithm>

#include "base/hash.h"

namespace longpole {

std::int64_t Profile::total() const {
  std::int64_t sum = 0;
  for (const Row& row : rows) sum = bounded_sum(sum, row.value);
  return sum;
}

std::int64_t Profile::total_on_cpu() const {
  std::int64_t sum = 0;
  for (const Row& row : rows) sum = bounded_sum(sum, row.kind && is_on_cpu(*row.kind) ? row.value : 0);
  return sum;
}

std::int64_t Profile::count() const {
  std::int64_t sum = 0;
  for (const Row& row : rows) sum = bounded_sum(sum, row.count);
  return sum;
}

std::vector<Profile::Row> uncounted(std::vector<Profile::Row> rows) {
  for (Profile::Row& row : rows) row.count = 0;
  return rows;
}

void ProfileBuilder::add(StackId stack, std::int64_t value, std::int64_t count, std::optional<Kind> kind) {
  const auto size = static_cast<double>(value);
  add({stack, kind, value, count, count > 0 ? size * size / static_cast<double>(count) : 0});
}

void ProfileBuilder::add(const Profile::Row& row) {
  const auto kind = static_cast<std::uint32_t>(row.kind ? index_of(*row.kind) + 1 : 0);
  const auto [place, is_new] =
      places_.try_emplace(pack(kind, static_cast<std::uint32_t>(row.stack)), rows_.size());
  if (is_new) rows_.push_back({row.stack, row.kind});
  Profile::Row& sum = rows_[place->second];
  sum.value = bounded_sum(sum.value, row.value);
  sum.count = bounded_sum(sum.count, row.count);
  sum.variance += row.variance;
}

std::vector<Profile::Row> ProfileBuilder::rows() const {
  std::vector<Profile::Row> rows = rows_;
  std::erase_if(rows, [](const Profile::Row& row) { return row.value == 0; });
  return rows;
}

}  // namespace longpole
