// Kernels for the tests of the driver and the queues. Each takes two pointers and a number, as Kernel::Arguments does.
#define KERNEL(name) kernel void name(global int* out, global int* in, int n)
#define LOAD(pointer) __atomic_load_n(pointer, __ATOMIC_ACQUIRE)

static int group(void) { return __builtin_amdgcn_workgroup_id_x(); }
static int item(void) { return __builtin_amdgcn_workitem_id_x(); }
static int global_item(void) { return group() * 64 + item(); }

KERNEL(nothing) {}

KERNEL(add) { out[global_item()] = in[global_item()] + n; }

KERNEL(increment) { *out += 1; }

KERNEL(scatter) { out[global_item() * n] = global_item(); }

// Work-item n alone stores. The name is that of store(int*, int*, int).
KERNEL(store) __asm__("_Z5storePiS_i");
KERNEL(store) {
  if (global_item() == n) *out = 1;
}

KERNEL(trap) { __builtin_trap(); }

KERNEL(illegal) { __asm__ volatile(".long 0xffffffff"); }

// Spins, without ever sleeping, until *in is n.
KERNEL(spin) {
  while (LOAD(in) != n) {
  }
  *out = 1;
}

// Each of n workgroups waits for all the others.
KERNEL(meet) {
  if (item() != 0) return;
  __atomic_fetch_add(in, 1, __ATOMIC_ACQ_REL);
  while (LOAD(in) != n) __builtin_amdgcn_s_sleep(1);
  out[group()] = 1;
}

// Counts *out up for as long as *in is zero.
KERNEL(count) {
  while (LOAD(in) == 0) __atomic_fetch_add(out, 1, __ATOMIC_RELAXED);
  in[1] = 1;
}

KERNEL(use_scratch) {
  volatile int values[64];
  for (int i = 0; i < 64; ++i) values[i] = i * item();
  out[global_item()] = values[n];
}

// Sets a signal's value and interrupts the host, as a hostcall does. `out` is the amd_signal_t.
KERNEL(interrupt) {
  __atomic_store_n((global long*)out + 1, n, __ATOMIC_RELEASE);
  __builtin_amdgcn_s_sendmsg(1, __builtin_amdgcn_readfirstlane(out[6]) & 0xff);
}
