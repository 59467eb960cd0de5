// The device code that the tests load, built into images of every kind. It includes nothing, to build quickly.
#define KERNEL extern "C" __attribute__((global)) void
#define THREAD __builtin_amdgcn_workitem_id_x()

#ifndef __HIP_DEVICE_COMPILE__
#define __amdgcn_target_id__ ""
#endif

extern "C" {
__attribute__((device)) char built_for[32] = __amdgcn_target_id__;
__attribute__((device)) int counter = 10;
__attribute__((device)) int* counter_address = &counter;  // needs a relocation
__attribute__((constant)) int steps[2] = {1, 2};
__attribute__((managed)) int shared_total[4] = {100};
}

KERNEL count() {
  asm(".globl counter_alias\n.type counter_alias, @object\n.set counter_alias, counter");
  *counter_address += steps[0];
  shared_total[0] += steps[1];
}

KERNEL scale(int* values, char factor, long long offset) {
  values[THREAD] = static_cast<int>(THREAD * factor + offset);
}

KERNEL reverse(int* values) {
  __attribute__((shared)) int copy[64];
  copy[THREAD] = values[THREAD];
  __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
  values[THREAD] = copy[63 - THREAD];
}
