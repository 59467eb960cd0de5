// Rewrites the import slots of libraries that are already loaded.
#pragma once

#include <span>
#include <string_view>

#include "base/result.h"

namespace coxa {

struct Redirection {
  template <class Function>
  Redirection(std::string_view name, Function* replacement)
      : name(name), replacement(reinterpret_cast<void*>(replacement)) {}

  std::string_view name;
  void* replacement;
};

// Redirects the imports of the library that holds `address`. Names that it does not import are passed over.
Status redirect_imports_at(const void* address, std::span<const Redirection> redirections);

// The same for every loaded library or program that imports `symbol`.
Status redirect_importers_of(std::string_view symbol, std::span<const Redirection> redirections);

}  // namespace coxa
