#include "cli/terminal/standard_streams.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

namespace longpole {

void reserve_standard_descriptors() {
  for (const int number : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(number, F_GETFD) >= 0) continue;
    // An --on-snapshot program inherits standard error, and must not fail for writing to it.
    if (number == STDERR_FILENO && ::open("/dev/null", O_WRONLY) == number) continue;
    ::open("/", O_PATH);
  }
}

bool is_output_closed() {
  return (::fcntl(STDOUT_FILENO, F_GETFL) & O_ACCMODE) == O_RDONLY;
}

bool has_reader_left() {
  pollfd output{STDOUT_FILENO, 0, 0};
  return ::poll(&output, 1, 0) > 0 && (output.revents & (POLLERR | POLLHUP)) != 0;
}

bool is_pipe_closed() {
  struct stat output {};
  return has_reader_left() && ::fstat(STDOUT_FILENO, &output) == 0 && !S_ISCHR(output.st_mode);
}

}  // namespace longpole
