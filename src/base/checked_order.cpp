#include "base/checked_order.h"

#include <memory>
#include <utility>

namespace coxa::checked {
namespace {

[[clang::no_destroy]] constinit const Point host_point;
thread_local const Point* strand = nullptr;

}  // namespace

const Point& host() { return host_point; }

const Point& next_on(const Point& stream) {
  if (strand) return *strand;
  stream.follow(host_point);
  return stream;  // NOLINT(bugprone-return-const-ref-from-parameter): a timeline owns it
}

std::function<void()> as_task(const Point& stream, std::function<void()> task) {
  const auto point = std::make_shared<Point>();
  checker->add_task(&next_on(stream), point.get());
  return [point, task = std::move(task)] {
    const Strand own(*point);
    task();
    point->clear();
  };
}

void before_host_function() {
  if (strand) host_point.follow(*strand);
}

Strand::Strand(const Point& point) : outer_(std::exchange(strand, &point)) {}
Strand::~Strand() { strand = outer_; }

void Awaited::tell() const {
  if (!strand) host_point.follow(work_);
}

}  // namespace coxa::checked
