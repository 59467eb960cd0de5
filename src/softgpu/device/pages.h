// The host memory behind a buffer.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>

#include "base/result.h"

namespace coxa::softgpu {

// How much of one kind of memory may be handed out. Any thread may call.
class Budget {
 public:
  explicit Budget(uint64_t bytes) : available_(bytes) {}

  uint64_t available() const { return available_; }
  Status take(uint64_t bytes);
  void give_back(uint64_t bytes) { available_ += bytes; }

 private:
  std::atomic<uint64_t> available_;
};

struct Metadata {
  uint32_t bytes = 0;
  std::array<uint32_t, 64> words = {};
};

// What an exported buffer's file says about it, in a page after its bytes.
struct Label {
  uint64_t magic = 0;
  uint64_t key = 0;  // random, so that it tells buffers apart across processes
  uint64_t size = 0;
  uint32_t gpu_id = 0;
  uint32_t flags = 0;      // as allocated
  uint32_t ipc_flags = 0;  // the thunk's own, carried from exporter to importer
  Metadata metadata;

  // With the NVIDIA engine, device memory moves to the card when it is first mapped, unless the host has used its
  // pages.
  uint32_t used_on_host = 0;
  int32_t card_process = 0, card_descriptor = 0;  // of the memory on the card, if it is there
  uint32_t card_skew = 0;

  // Fails unless `fd` is an exported buffer.
  static Result<Label> read(int fd);
};
static_assert(std::has_unique_object_representations_v<Label>, "it is written to a file, so it has no padding");

// Pages begin as private memory, which the system commits when it is touched, and which needs no descriptor. They move
// into a file of their own when they are first shared. The buffers' lock guards all that changes an object.
class Pages {
 public:
  // `home` is an address that the thunk has reserved and will unmap, or zero for one of our own.
  static Result<std::shared_ptr<Pages>> allocate(const Label& label, uint64_t home, Budget* budget);
  static Result<std::shared_ptr<Pages>> allocate_shared(const Label& label, Budget* budget);
  // Another process's. Keeps a descriptor of its own.
  static Result<std::shared_ptr<Pages>> adopt(const Label& label, int fd);

  Pages(const Label& label, Budget* budget) : label_(label), budget_(budget) {}
  ~Pages();
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;

  const Label& label() const { return label_; }
  uint64_t home() const { return home_; }

  // Other threads may use the pages meanwhile. Calls must not overlap, even on different objects.
  Status share();
  Status set_ipc_flags(uint32_t flags);
  Status set_metadata(const Metadata& metadata);
  Status set_used_on_host();
  Status set_card(int descriptor, uint32_t skew);

  // What holds the bytes, if these pages only stand for them.
  std::shared_ptr<void> elsewhere;
  // ROCR exports and imports memory just to map it. An export beyond its imports may be in another process's hands.
  int64_t exports_abroad = 0;

  // These are valid once shared. The view lasts as long as this object, whatever the thunk unmaps.
  int fd() const { return fd_; }
  Result<int> duplicate_fd() const;
  uint64_t view() const { return view_; }

 private:
  Status move_into(int fd);
  Status write_label(int fd) const;

  Label label_;
  Budget* budget_;
  uint64_t home_ = 0;  // zero until the pages are mapped
  uint64_t view_ = 0;  // the mapping that is ours to unmap
  int fd_ = -1;
};

// The name of every file that holds shared pages.
constexpr const char* kPagesFileName = "coxa-gpu";

}  // namespace coxa::softgpu
