#include "io/write_all.h"

#include <unistd.h>

#include <cerrno>

namespace longpole {

Written write_all(const FileDescriptor& file, Bytes bytes) {
  Written written;
  while (written.bytes < bytes.size() && written.error == 0) {
    const ssize_t count = ::write(file.get(), bytes.data() + written.bytes, bytes.size() - written.bytes);
    if (count >= 0) {
      written.bytes += count;
    } else if (errno != EINTR) {
      written.error = errno;
    }
  }
  return written;
}

}  // namespace longpole
