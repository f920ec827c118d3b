#include "model/memory.h"

#include <algorithm>
#include <array>

namespace longpole {
namespace {

constexpr std::array<std::string_view, 7> kReasonNames{
    "small_allocation", "large_allocation", "allocation", "induced", "low_memory", "periodic", "other"};

}  // namespace

std::string_view name_of(Runtime runtime) {
  return runtime == Runtime::go ? "go" : "dotnet";
}

std::string_view name_of(GcReason reason) {
  return kReasonNames[index_of(reason)];
}

std::optional<Runtime> runtime_named(std::string_view name) {
  for (const Runtime runtime : {Runtime::go, Runtime::dotnet}) {
    if (name == name_of(runtime)) return runtime;
  }
  return std::nullopt;
}

GcReason gc_reason_named(std::string_view name) {
  const auto* known = std::ranges::find(kReasonNames, name);
  return known == kReasonNames.end() ? GcReason::other : id_at<GcReason>(known - kReasonNames.begin());
}

}  // namespace longpole
