#include "observe/observe.h"

#include <dlfcn.h>

#include <mutex>
#include <set>
#include <vector>

#include "memory/address_map.h"

namespace coxa::observe {

void set_observing(Observer& observer, bool on) {
  struct Lists {
    std::mutex mutex;
    std::set<std::vector<Observer*>> all;  // threads may still be reading an earlier one
  };
  Lists& lists = immortal<Lists>();
  const std::scoped_lock lock(lists.mutex);
  std::vector<Observer*> list = observers.load() ? *observers.load() : std::vector<Observer*>();
  std::erase(list, &observer);
  if (on) list.push_back(&observer);
  observers = list.empty() ? nullptr : &*lists.all.insert(list).first;
}

bool is_on_host(const Place& place) {
  const Ref<Allocation> allocation = AddressMap::find(place.base);
  return !allocation || (allocation->on_host && !allocation->managed);
}

void start() {
  // The checker lives in the software GPU.
  void* gpu = dlopen("libcoxa-gpu.so", RTLD_NOW | RTLD_NOLOAD);
  if (Checker* checker = gpu ? reinterpret_cast<Checker* (*)()>(dlsym(gpu, "coxa_gpu_checker"))() : nullptr) {
    Observer* const observer = make_check_observer(*checker);
    memory_observer = observer;
    set_observing(*observer, true);
  }
  if (is_tracing()) set_observing(*make_trace_observer(), true);
}

}  // namespace coxa::observe
