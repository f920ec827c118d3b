// Opens a source for a command: with progress on the terminal, and Ctrl+C to answer early.
#pragma once

#include <optional>
#include <type_traits>

#include "cli/terminal/console.h"
#include "cli/terminal/interruption.h"
#include "queries/sources/input.h"

namespace longpole {

// Returns what `work` makes of the input. By then the target is let go and the progress line gone.
template <class Work>
std::invoke_result_t<Work, Input&> read_source(const SourceOptions& options, Warnings& warnings, Work work) {
  const std::optional<GoEndpoint> endpoint = go_endpoint_of(options);
  const Interruption interruption(endpoint.has_value());
  ProgressLine progress(endpoint ? "Tracing " + endpoint->base.authority() : "Reading " + options.source,
                        endpoint ? endpoint->duration.value_or(kDefaultDuration) : 0);
  Input input(options,
              {Interruption::stop(), warnings, [&](std::uint64_t bytes) { progress.set_bytes(bytes); }});
  return work(input);
}

}  // namespace longpole
