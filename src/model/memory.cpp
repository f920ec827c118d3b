#include "model/memory.h"

#include <algorithm>
#include <array>

namespace longpole {
namespace {

constexpr std::array<std::string_view, 7> kReasonNames{
    "small_allocation", "large_allocation", "allocation", "induced", "low_memory", "periodic", "other"};

}  // namespace

std::string_view name_of(GcReason reason) {
  return kReasonNames[index_of(reason)];
}

GcReason gc_reason_named(std::string_view name) {
  const auto* known = std::ranges::find(kReasonNames, name);
  return known == kReasonNames.end() ? GcReason::other : id_at<GcReason>(known - kReasonNames.begin());
}

}  // namespace longpole
