// coxa: runs programs on this runtime, and reports on devices and device code. This file is its command line.
#include <CLI/CLI.hpp>

#include "base/log.h"
#include "base/settings.h"
#include "common/prefix.h"
#include "coxa/commands.h"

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
  check->add_option("--suppress", checking.suppressions, "Silence findings, as in race:my_kernel or *:util.h:40")
      ->type_name("KIND:PATTERN")
      ->allow_extra_args(false);
  check->add_option("--suppressions", checking.suppression_files, "The same, one on each line")
      ->type_name("FILE")
      ->allow_extra_args(false);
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
