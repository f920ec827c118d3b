#pragma once

#include "recording/input.h"
#include "runtimes/registry.h"

namespace longpole {

// A file or a pipe, recognised by its content. A copy that is saved of it loses its secrets.
class InputFile : public Input {
 public:
  // These are as Input's, and throw Error.
  InputFile(const File& file, CaptureContext context);
  explicit InputFile(const File& file);
  InputFile(const Recording& recording, Warnings& warnings);

  [[nodiscard]] Format format() const { return recognized_.type.format; }
  // Null unless it is a trace that can be read.
  [[nodiscard]] const Runtime* runtime() const { return recognized_.runtime; }
  // For a command that reads only traces. Throws the Error that says what else it is.
  [[nodiscard]] const Runtime& runtime_of_trace() const;
  [[noreturn]] void refuse(std::string_view how_to_get_one) const {
    Input::refuse(recognized_.type, how_to_get_one);
  }

 private:
  RecognizedFile recognize();

  RecognizedFile recognized_ = recognize();
};

}  // namespace longpole
