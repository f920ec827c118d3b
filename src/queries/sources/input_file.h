#pragma once

#include "recording/input.h"
#include "runtimes/registry.h"

namespace longpole {

// A file or a pipe, recognised by its content. Secrets are removed from any copy that is saved.
class InputFile : public Input {
 public:
  // These take the same arguments as Input's constructors, and throw Error.
  InputFile(const File& file, CaptureContext context);
  explicit InputFile(const File& file);
  InputFile(const Recording& recording, Warnings& warnings);

  [[nodiscard]] Format format() const { return recognized_.type.format; }
  // Null unless it is a trace that can be read.
  [[nodiscard]] const Runtime* runtime() const {
    return format() == Format::trace ? recognized_.runtime : nullptr;
  }
  // Null unless it is a heap graph.
  [[nodiscard]] const Runtime* runtime_of_graph() const {
    return format() == Format::heap_graph ? recognized_.runtime : nullptr;
  }
  // For a command that reads only traces. For any other file, throws an Error that says what the file is.
  [[nodiscard]] const Runtime& runtime_of_trace() const;
  [[noreturn]] void refuse(std::string_view how_to_get_one) const {
    Input::refuse(recognized_.type, how_to_get_one);
  }

 private:
  RecognizedFile recognize();

  RecognizedFile recognized_ = recognize();
};

}  // namespace longpole
