// Where -o sends a command's result.
#pragma once

#include <optional>
#include <string>

#include "base/bytes.h"
#include "io/atomic_file.h"

namespace longpole {

// Its calls throw Error. Until commit(), an earlier file is untouched and no new one appears.
class OutputFile {
 public:
  // Empty or "-" is standard output.
  OutputFile(const std::string& path, bool is_binary);

  void write(Bytes bytes);
  // Says on standard error what was written, and `how_to_open` it.
  void commit(const std::string& how_to_open);

 private:
  std::optional<AtomicFile> file_;
};

}  // namespace longpole
