// Collects what the process writes to one of its standard streams.
#pragma once

#include <unistd.h>

#include <cstdio>
#include <string>

template <class Action>
std::string output_of(std::FILE* stream, Action action) {
  // Puts the stream back even if a failed assertion throws.
  struct Redirection {
    std::FILE* stream;
    std::FILE* file = std::tmpfile();
    int saved = dup(fileno(stream));
    ~Redirection() {
      std::fflush(stream);
      dup2(saved, fileno(stream));
      close(saved);
      std::fclose(file);
    }
  } redirection{stream};
  std::fflush(stream);
  dup2(fileno(redirection.file), fileno(stream));
  action();
  std::fflush(stream);
  std::string text(lseek(fileno(stream), 0, SEEK_END), '\0');
  text.resize(pread(fileno(stream), text.data(), text.size(), 0));
  return text;
}
