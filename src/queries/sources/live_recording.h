#pragma once

#include <string_view>

#include "queries/sources/recordings.h"

namespace longpole {

inline bool is_live(const SourceOptions& source) {
  return process_id_of(source) || go_endpoint_of(source);
}

// Takes from a running service the least that a profile of this type needs. Throws Error, before the service
// is touched if it has no such type.
Recording record_live(const SourceOptions& source, std::string_view type, const CaptureContext& context);

}  // namespace longpole
