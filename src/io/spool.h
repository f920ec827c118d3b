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
  // A path that opens the file from its start. It is valid while this object lives.
  [[nodiscard]] std::string path() const;

 private:
  FileDescriptor file_;
};

}  // namespace longpole
