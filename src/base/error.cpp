#include "base/error.h"

#include <boost/system/system_error.hpp>
#include <cerrno>
#include <new>

#include "base/secrets.h"

namespace longpole {
namespace {

int errno_of(const std::exception& thrown) {
  if (const auto* error = dynamic_cast<const std::system_error*>(&thrown)) return error->code().value();
  if (const auto* error = dynamic_cast<const boost::system::system_error*>(&thrown))
    return error->code().value();
  return dynamic_cast<const std::bad_alloc*>(&thrown) == nullptr ? 0 : ENOMEM;
}

}  // namespace

Error::Error(const std::string& cause, const std::string& next_step)
    : std::runtime_error(without_secrets(cause)), next_step_(without_secrets(next_step)) {}

Error explain_exception(const std::exception& thrown) {
  if (const auto* error = dynamic_cast<const Error*>(&thrown)) return *error;
  switch (errno_of(thrown)) {
    case ENOMEM:
      return {"out of memory", "Raise the limit (ulimit -v, or the container's), or read a shorter capture."};
    case EAGAIN:
      return {"cannot start a thread: out of threads, or of memory for one's stack",
              "Raise the limit on processes (ulimit -u, the container's pids limit, TasksMax) or on memory "
              "(ulimit -v)."};
    case EMFILE:
    case ENFILE: return {"out of file descriptors", "Raise the limit (ulimit -n, LimitNOFILE)."};
    default: return {thrown.what(), "This is a fault in longpole. Please report it with the input."};
  }
}

}  // namespace longpole
