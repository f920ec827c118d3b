// Turns the text trace on standard input into a Go trace, for tests that are not written in C++.
#include <exception>
#include <iostream>
#include <iterator>
#include <string>

#include "support/text_trace.h"

int main() {
  try {
    std::cout << longpole::encode_text_trace(std::string(std::istreambuf_iterator<char>(std::cin), {}));
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
