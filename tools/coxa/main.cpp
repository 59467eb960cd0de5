// coxa: runs programs on this runtime, and reports on devices and device code. This file is its command line.
#include <CLI/CLI.hpp>

#include "base/log.h"
#include "base/settings.h"
#include "base/targets.h"
#include "common/prefix.h"
#include "coxa/commands.h"
#include "coxa/completion.h"

namespace coxa::tools {
namespace {

std::string settings_help() {
  std::string text = "Settings, as environment variables:\n";
  for (const auto& [name, meaning, valid] : setting_descriptions())
    text += format("  {:<29}{}\n{:31}{}\n", name, meaning, "", valid);
  return text +
         "  HIP_VISIBLE_DEVICES          The GPUs that HIP shows, by number, separated by commas\n"
         "  GPU_DEVICE_ORDINAL           The same, if no other list is set\n"
         "  ROCR_VISIBLE_DEVICES         The same for ROCR, which applies it first\n";
}

// Prints what CLI11 has to say. The settings follow its help unwrapped, to keep their columns.
int explain(const CLI::App& app, const CLI::ParseError& error) {
  if (app.exit(error) != 0) return kUsageError;
  if (dynamic_cast<const CLI::CallForHelp*>(&error)) std::cout << '\n' << settings_help();
  return 0;
}

// By the name that the help gives a value.
Completion completion_of(const std::string& placeholder) {
  using Of = Completion::Of;
  std::vector<std::string> targets;
  for (const TargetInfo& target : kTargets) targets.emplace_back(target.name);
  const std::map<std::string, Completion> known = {{"FILE", {Of::file}},
                                                   {"FOLDER", {Of::folder}},
                                                   {"SHELL", {Of::choice, kShells}},
                                                   {"KIND", {Of::list_of_choices, promotable_kinds()}},
                                                   {"TARGET", {Of::choice, targets}},
                                                   {"LIST", {Of::list_of_choices, targets}}};
  return known.contains(placeholder) ? known.at(placeholder) : Completion{Of::anything};
}

CommandOutline outline_of(const CLI::App& command) {
  CommandOutline outline = {command.get_name(), command.get_description()};
  if (command.get_prefix_command()) outline.operand = {Completion::Of::program};
  for (const CLI::Option* option : command.get_options()) {
    if (option->get_positional()) {
      outline.operand = completion_of(option->get_name(true));
      continue;
    }
    OptionOutline& added = outline.options.emplace_back();
    for (const std::string& name : option->get_snames()) added.names.push_back("-" + name);
    for (const std::string& name : option->get_lnames()) added.names.push_back("--" + name);
    added.help = option->get_description();
    if (option->get_items_expected_max() != 0) added.value = completion_of(option->get_type_name());
    added.repeats = option->get_expected_max() > 1;
  }
  for (const CLI::App* each : command.get_subcommands({})) outline.subcommands.push_back(outline_of(*each));
  return outline;
}

int dispatch(int argc, char** argv) {
  std::string gpus, file, timeline = "trace.json";
  bool json = false;
  CLI::App app("Coxa: a HIP runtime that brings its own GPU where there is none.", "coxa");
  app.set_version_flag("--version", format("Coxa {} (HIP {})", COXA_VERSION, hip_version()));
  app.require_subcommand(1);

  CLI::App* run = app.add_subcommand("run", "Run a HIP program on this runtime, whichever it was built for");
  run->usage("coxa run [--gpu LIST] -- PROGRAM [ARGUMENT...]")->prefix_command();
  CheckOptions checking;
  CLI::App* check = app.add_subcommand("check", "Run a HIP program, and report its kernels' memory errors and races");
  check->usage("coxa check [OPTION...] -- PROGRAM [ARGUMENT...]")->prefix_command();
  check->add_option("--json", checking.json_path, "Also write the findings to this file")->type_name("FILE");
  check->add_option("--sarif", checking.sarif_path, "Also write them as SARIF, for code scanning")->type_name("FILE");
  check->add_flag("-v,--verbose", checking.verbose, "Print every finding, with every frame and whole names");
  const auto add_repeatable = [&](const char* name, std::vector<std::string>& values, const char* type,
                                  const std::string& help) {
    return check->add_option(name, values, help)->type_name(type)->allow_extra_args(false);
  };
  add_repeatable("--error", checking.promoted_kinds, "KIND", "Make warnings errors: " + join(promotable_kinds(), ", "))
      ->delimiter(',');
  add_repeatable("--suppress", checking.suppressions, "KIND:PATTERN",
                 "Silence findings, as in race:my_kernel or *:util.h:40");
  add_repeatable("--suppressions", checking.suppression_files, "FILE", "Read suppressions, one on each line");
  add_repeatable("--own", checking.own_folders, "FOLDER", "The source in it is yours: lead with its lines");
  add_repeatable("--library", checking.library_folders, "FOLDER", "The source in it is a library's: fold its frames");
  CLI::App* trace = app.add_subcommand("trace", "Run a HIP program, and write a timeline that Perfetto opens");
  trace->usage("coxa trace [OPTION...] -- PROGRAM [ARGUMENT...]")->prefix_command();
  trace->add_option("-o,--output", timeline, "Where to write it; trace.json by default")->type_name("FILE");
  CLI::App* info = app.add_subcommand("info", "Show the versions and the GPUs, or why there are none");
  CLI::App* inspect = app.add_subcommand("inspect", "Show the device code in a file, and whether it runs here");
  PtxOptions translating;
  CLI::App* ptx = app.add_subcommand("ptx", "Print the PTX that the NVIDIA engine makes of the kernels in a file");
  ptx->add_option("--gpu", gpus, "Whose code to take; gfx942 by default")->type_name("TARGET");
  ptx->add_option("--kernel", translating.kernel, "Only this kernel")->type_name("NAME");
  ptx->add_option("--block", translating.block, "The threads of a block; at most 256 by default")
      ->type_name("X[,Y[,Z]]")
      ->delimiter(',')
      ->expected(1, 3)
      ->allow_extra_args(false)
      ->check(CLI::Range(1, 1024));
  ptx->add_option("--sm", translating.card, "The card's compute capability; 90 by default")->check(CLI::Range(70, 999));
  std::string shell;
  CLI::App* completion = app.add_subcommand("completion", "Print the script that completes coxa's words in a shell");
  completion->add_option("SHELL", shell, "Which shell")->required()->check(CLI::IsMember(kShells));
  for (CLI::App* command : {inspect, ptx})
    command->add_option("FILE", file, "A program, library, object file, bundle or code object")->required();
  for (CLI::App* command : {run, check, trace, info, inspect})
    command->add_option("--gpu", gpus, "Sets COXA_GPU")->type_name("LIST");
  for (CLI::App* command : {trace, info, inspect}) command->add_flag("--json", json, "Print JSON");

  // A program's own arguments never reach the parser.
  const auto named = [&](const CLI::App* command) { return argc > 1 && argv[1] == command->get_name(); };
  const bool takes_program = named(run) || named(check) || named(trace);
  char** const end = argv + argc;
  char** const dashes = takes_program ? std::find(argv, end, std::string_view("--")) : end;
  try {
    app.parse(static_cast<int>(dashes - argv), argv);
  } catch (const CLI::ParseError& error) {
    return explain(app, error);
  }
  if (*completion) return !(std::cout << completion_script(shell, outline_of(app)) << std::flush);
  if (*ptx) return print_ptx(file, gpus.empty() ? "gfx942" : gpus, translating);
  if (!gpus.empty()) setenv("COXA_GPU", gpus.c_str(), 1);
  if (*info) return show_info(json);
  if (*inspect) return inspect_file(file, json);

  std::vector<std::string> command = app.get_subcommands().front()->remaining();
  command.insert(command.end(), command.empty() && dashes != end ? dashes + 1 : dashes, end);
  if (command.empty() || !settings().error.empty()) {
    report("{}", command.empty() ? format("name a program: coxa {} -- PROGRAM", argv[1]) : settings().error);
    return kUsageError;
  }
  if (*trace) return trace_program(command, timeline, json);
  return *check ? check_program(command, checking) : run_program(command);
}

}  // namespace
}  // namespace coxa::tools

int main(int argc, char** argv) { return coxa::tools::dispatch(argc, argv); }
