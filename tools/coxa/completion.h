// Shell completion, written from a description of the command line.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace coxa::tools {

// What may be typed as an option's value, or as an operand.
struct Completion {
  enum class Of : uint8_t { nothing, anything, file, folder, program, choice, list_of_choices };

  Of of = Of::nothing;
  std::vector<std::string> choices;
};

// Names and choices are plain words. Help may hold anything.
struct OptionOutline {
  std::vector<std::string> names;  // with their dashes
  std::string help;
  Completion value;
  bool repeats = false;
};

struct CommandOutline {
  std::string name, help;
  std::vector<OptionOutline> options;
  Completion operand;
  std::vector<CommandOutline> subcommands;  // only the tool itself has any
};

inline const std::vector<std::string> kShells = {"bash", "zsh", "fish"};

// `shell` is one of kShells.
std::string completion_script(std::string_view shell, const CommandOutline& tool);

}  // namespace coxa::tools
