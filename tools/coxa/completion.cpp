#include "coxa/completion.h"

#include "base/text.h"

namespace coxa::tools {
namespace {

using Of = Completion::Of;

std::string with_backslashes(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char c : text) escaped.append(special.find(c) != special.npos, '\\') += c;
  return escaped;
}

// The tables that the functions below read. A kind of value is a word, and any choices follow it.
std::string bash_value(const Completion& value) {
  constexpr const char* kWords[] = {"", "anything", "file", "folder", "program", "choice", "list"};
  return format("'{}{}{}'", kWords[static_cast<int>(value.of)], value.choices.empty() ? "" : " ",
                join(value.choices, " "));
}

std::string bash_case(const CommandOutline& command, const std::string& label, const Completion& operand) {
  std::vector<std::string> names, values;
  for (const OptionOutline& option : command.options) {
    for (const std::string& name : option.names) {
      names.push_back(name);
      if (option.value.of != Of::nothing) values.push_back(format("[{}]={}", name, bash_value(option.value)));
    }
  }
  return format("    {}) options='{}' operand={} values=({}) ;;\n", label, join(names, " "), bash_value(operand),
                join(values, " "));
}

// Bash ends a word at = and : too, so `--suppress=race:x` is five of COMP_WORDS. They are joined again here, and each
// reply is only for the last piece.
constexpr const char* kBashFunctions = R"(
_coxa_offer() {
  local kind=${1%% *} choices=${1#* } word=$2 before=''
  case $kind in
    file) compopt -o filenames 2>/dev/null; mapfile -t COMPREPLY < <(compgen -f -- "$word") ;;
    folder) compopt -o filenames 2>/dev/null; mapfile -t COMPREPLY < <(compgen -d -- "$word") ;;
    program) compopt -o filenames 2>/dev/null; mapfile -t COMPREPLY < <(compgen -c -- "$word") ;;
    choice | list)
      [[ $kind == list && $word == *,* ]] && before=${word%,*},
      mapfile -t COMPREPLY < <(compgen -P "$before" -W "$choices" -- "${word#"$before"}")
      ;;
  esac
}

_coxa() {
  local piece=$2 options operand index word words=() line=$COMP_LINE expected='' operands=0 dashes=''
  local -A values
  COMPREPLY=()
  for ((index = 0; index <= COMP_CWORD; ++index)); do
    word=${COMP_WORDS[index]}
    if ((index == 0)) || [[ $line == [[:space:]]* ]]; then words+=("$word"); else words[-1]+=$word; fi
    line=${line#*"$word"}
  done
  if ((${#words[@]} > 2)); then _coxa_describe "${words[1]}"; else _coxa_describe ''; fi
  for word in "${words[@]:2:${#words[@]} > 2 ? ${#words[@]} - 3 : 0}"; do
    if [[ -n $expected ]]; then
      expected=
    elif [[ -n $dashes || $word != -* || ($operand == program && $operands != 0) ]]; then
      ((++operands))
    elif [[ $word == -- ]]; then
      dashes=1
    else
      expected=${values[$word]-}
    fi
  done
  word=${words[-1]}
  if [[ -n $expected ]]; then
    _coxa_offer "$expected" "$piece"
  elif [[ $operand == program && $operands != 0 ]]; then
    _coxa_offer file "$piece"
  elif [[ -z $dashes && $word == -*=* ]]; then
    _coxa_offer "${values[${word%%=*}]-}" "$piece"
  elif [[ -z $dashes && ($word == -* || -z $operand) ]]; then
    _coxa_offer "choice $options" "$piece"
  elif ((operands == 0)); then
    _coxa_offer "$operand" "$piece"
  fi
}

complete -F _coxa coxa
)";

std::string bash_script(const CommandOutline& tool) {
  Completion subcommands = {Of::choice};
  std::string cases;
  for (const CommandOutline& command : tool.subcommands) {
    subcommands.choices.push_back(command.name);
    cases += bash_case(command, command.name, command.operand);
  }
  return format("# Made by `coxa completion bash`.\n_coxa_describe() {{\n  case $1 in\n{}{}{}  esac\n}}\n{}", cases,
                bash_case(tool, "''", subcommands), bash_case({}, "*", {}), kBashFunctions);
}

std::string zsh_quoted(std::string_view text) {
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? R"('\'')" : std::string(1, c);
  return quoted + "'";
}

std::string zsh_action(const Completion& value) {
  const std::string choices = join(value.choices, " ");
  if (value.of == Of::choice) return format("({})", choices);
  if (value.of == Of::list_of_choices) return "_sequence compadd - " + choices;
  return value.of == Of::file ? "_files" : value.of == Of::folder ? "_files -/" : " ";
}

std::string zsh_options(const CommandOutline& command) {
  std::string specs;
  for (const OptionOutline& option : command.options) {
    const bool has_value = option.value.of != Of::nothing;
    for (const std::string& name : option.names) {
      const char* joint = !has_value ? "" : name.starts_with("--") ? "=" : "+";
      specs += " \\\n      " + zsh_quoted(format("{}{}{}[{}]{}", option.repeats ? "*" : "", name, joint,
                                                 with_backslashes(option.help, "[]\\"),
                                                 has_value ? ":value:" + zsh_action(option.value) : ""));
    }
  }
  return specs;
}

std::string zsh_script(const CommandOutline& tool) {
  std::string subcommands, cases;
  for (const CommandOutline& command : tool.subcommands) {
    subcommands += format("\n  {}", zsh_quoted(format("{}:{}", command.name, command.help)));
    const std::string operand = command.operand.of == Of::nothing ? ""
                                : command.operand.of == Of::program
                                    ? " '(-)1:program:_command_names -e' '*::argument:_coxa_arguments'"
                                    : " " + zsh_quoted("1:operand:" + zsh_action(command.operand));
    cases += format("  {})\n    _arguments -S{}{} ;;\n", command.name, zsh_options(command), operand);
  }
  return format(R"(#compdef coxa
# Made by `coxa completion zsh`.
_coxa_arguments() {{ _normal }}
local -a subcommands=({}
)
if ((CURRENT == 2)); then
  _arguments{} '1:subcommand:{{_describe subcommand subcommands}}'
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)",
                subcommands, zsh_options(tool), cases);
}

std::string fish_quoted(std::string_view text) { return format("'{}'", with_backslashes(text, "'\\")); }

std::string fish_value(const Completion& value) {
  const std::string choices = join(value.choices, " ");
  if (value.of == Of::choice) return format(" -f -a '{}'", choices);
  if (value.of == Of::list_of_choices) return format(" -f -a '(__fish_append , {})'", choices);
  if (value.of == Of::folder)
    return " -f -a '(__fish_complete_directories (commandline -ct | string replace -r -- ^-.\\*= \"\"))'";
  if (value.of == Of::program) return " -F -a '(__fish_complete_command)'";
  return value.of == Of::file ? " -F" : " -f";
}

std::string fish_options(const CommandOutline& command, const std::string& condition) {
  std::string lines;
  for (const OptionOutline& option : command.options) {
    lines += format("complete -c coxa -n '{}'", condition);
    for (const std::string& name : option.names)
      lines += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
    if (option.value.of != Of::nothing) lines += " -r" + fish_value(option.value);
    lines += format(" -d {}\n", fish_quoted(option.help));
  }
  return lines;
}

std::string fish_script(const CommandOutline& tool) {
  // The program's own arguments may name a subcommand too, so only the first word counts.
  std::string script = R"(# Made by `coxa completion fish`.
function __coxa_in
    set -l words (commandline -opc)
    test "$words[2]" = "$argv[1]"
end
complete -c coxa -f
)" + fish_options(tool, "__coxa_in");
  for (const CommandOutline& command : tool.subcommands) {
    const std::string condition = "__coxa_in " + command.name;
    script += format("complete -c coxa -n __coxa_in -a {} -d {}\n", command.name, fish_quoted(command.help));
    script += fish_options(command, condition);
    if (command.operand.of != Of::nothing)
      script += format("complete -c coxa -n '{}'{}\n", condition, fish_value(command.operand));
  }
  return script;
}

}  // namespace

std::string completion_script(std::string_view shell, const CommandOutline& tool) {
  return shell == "bash" ? bash_script(tool) : shell == "zsh" ? zsh_script(tool) : fish_script(tool);
}

}  // namespace coxa::tools
