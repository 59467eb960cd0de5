#include "base/result.h"

namespace coxa {

Status::Status(int code, std::string message)
    : code_(code), message_(std::make_shared<const std::string>(std::move(message))) {}

}  // namespace coxa
