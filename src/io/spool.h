// A nameless file that keeps what came through a pipe, for a second pass.
#pragma once

#include <string>

#include "base/bytes.h"
#include "base/file_descriptor.h"

namespace longpole {

// Its calls throw Error.
class Spool {
 public:
  Spool();

  void write(Bytes bytes);
  // Opens it from its start, for as long as this object lasts.
  [[nodiscard]] std::string path() const;

 private:
  FileDescriptor file_;
};

}  // namespace longpole
