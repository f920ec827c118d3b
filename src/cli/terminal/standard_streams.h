// The state of descriptors 0 to 2.
#pragma once

namespace longpole {

// Fills those that are closed, so that no file of ours is given their numbers and receives what is meant for
// the screen. Reading or printing through a closed one still fails.
void reserve_standard_descriptors();

[[nodiscard]] bool is_output_closed();
// The pipe's reader has exited, or the terminal has hung up.
[[nodiscard]] bool has_reader_left();
// Only the first. A job that outlives its terminal, with no SIGHUP, was meant to.
[[nodiscard]] bool is_pipe_closed();

}  // namespace longpole
