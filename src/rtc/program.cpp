#include "rtc/program.h"

#include <algorithm>

#include "rtc/choice.h"
#include "rtc/name_expressions.h"

namespace coxa::rtc {

Status Program::add_name_expression(std::string expression) {
  if (is_compiled())
    return fail(HIPRTC_ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION, "the program has already been compiled");
  if (expression.empty()) return fail(HIPRTC_ERROR_NAME_EXPRESSION_NOT_VALID, "the name expression is empty");
  if (std::ranges::find(expressions_, expression) == expressions_.end()) expressions_.push_back(std::move(expression));
  return {};
}

Status Program::compile(std::span<const char* const> options) {
  log_.clear();
  code_object_.clear();
  bitcode_.clear();
  Status status = build(options);
  if (!status.message().empty()) log_ += format("error: {}\n", status.message());
  return status;
}

Status Program::build(std::span<const char* const> given) {
  const Options options = TRY(Options::parse(given));
  const Scratch scratch = TRY(Scratch::create());
  const std::string text = source_.labelled() + declare_name_pointers(expressions_);
  Words arguments = TRY(prepare_includes(scratch, text, headers_, options));
  arguments.insert(arguments.end(), {"-std=c++17", "-nogpuinc", "-D__HIPCC_RTC__"});
  arguments.insert(arguments.end(), options.clang.begin(), options.clang.end());
  if (options.relocatable) arguments.emplace_back("-fgpu-rdc");

  return run_job({.options = options, .failure = HIPRTC_ERROR_COMPILATION}, log_, [&](Toolchain& tools) {
    return options.relocatable ? make_bitcode(tools, text, arguments) : make_code_object(tools, text, arguments);
  });
}

Status Program::make_code_object(Toolchain& tools, const std::string& text, const Words& arguments) {
  const std::string object = TRY(tools.compile_to_object(text, arguments));
  lowered_names_ = read_name_pointers(object, expressions_.size());
  code_object_ = TRY(tools.link_code_object(object));
  return {};
}

Status Program::make_bitcode(Toolchain& tools, const std::string& text, const Words& arguments) {
  std::string bitcode = TRY(tools.compile_to_bitcode(text, arguments));
  if (!expressions_.empty()) {
    const std::string object = TRY(tools.generate_object({{"program.bc", bitcode}}, {"-O0"}));
    lowered_names_ = read_name_pointers(object, expressions_.size());
  }
  bitcode_ = std::move(bitcode);
  return {};
}

Result<const char*> Program::lowered_name(std::string_view expression) const {
  if (!is_compiled())
    return fail(HIPRTC_ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION, "the program has not been compiled");
  const size_t index = std::ranges::find(expressions_, expression) - expressions_.begin();
  if (index == expressions_.size())
    return fail(HIPRTC_ERROR_NAME_EXPRESSION_NOT_VALID, "{} was not added as a name expression", in_quotes(expression));
  if (lowered_names_[index].empty())
    return fail(HIPRTC_ERROR_NAME_EXPRESSION_NOT_VALID, "{} names no kernel or device variable", in_quotes(expression));
  return lowered_names_[index].c_str();
}

}  // namespace coxa::rtc
