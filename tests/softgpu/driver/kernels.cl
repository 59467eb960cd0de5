// Kernels for the tests of the driver and the queues. Each takes two pointers and a number, as Kernel::Arguments does.
#define KERNEL(name) kernel void name(global int* out, global int* in, int n)
#define LOAD(pointer) __atomic_load_n(pointer, __ATOMIC_ACQUIRE)

static int group(void) { return __builtin_amdgcn_workgroup_id_x(); }
static int item(void) { return __builtin_amdgcn_workitem_id_x(); }
static int global_item(void) { return group() * 64 + item(); }

KERNEL(nothing) {}

KERNEL(add) { out[global_item()] = in[global_item()] + n; }

KERNEL(increment) { *out += 1; }

KERNEL(add_for_system) { __scoped_atomic_fetch_add(out, 1, __ATOMIC_RELAXED, __MEMORY_SCOPE_SYSTEM); }
KERNEL(add_for_device) { __scoped_atomic_fetch_add(out, 1, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE); }

KERNEL(scatter) { out[global_item() * n] = global_item(); }

// Work-item n alone stores. The name is that of store(int*, int*, int).
KERNEL(_Z5storePiS_i) {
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

// The workgroups take turns at a ticket lock in in[0] and in[32], under which each adds one to *out.
KERNEL(take_turns) {
  if (item() != 0) return;
  const int ticket = __atomic_fetch_add(in, 1, __ATOMIC_RELAXED);
  while (LOAD(in + 32) != ticket) {
  }
  *out += 1;
  __atomic_store_n(in + 32, ticket + 1, __ATOMIC_RELEASE);
}

// Each workgroup adds one to *out, and stays resident until *in is set.
static void stay_resident(global int* out, global int* in) {
  if (item() == 0) __atomic_fetch_add(out, 1, __ATOMIC_RELAXED);
  while (LOAD(in) == 0) __builtin_amdgcn_s_sleep(1);
}
KERNEL(stay) { stay_resident(out, in); }
KERNEL(stay_with_100_vectors) {
  __asm__ volatile("" ::: "v99");
  stay_resident(out, in);
}
KERNEL(stay_with_102_scalars) {
  __asm__ volatile("" ::: "s101");
  stay_resident(out, in);
}

// The global wave sync unit, which gfx12 lacks. Resource 0 is a barrier and resource 5 a semaphore.
#ifndef __GFX12__
KERNEL(set_barrier) { __builtin_amdgcn_ds_gws_init(n, 0); }
KERNEL(set_semaphore) { __builtin_amdgcn_ds_gws_init(n, 5); }
KERNEL(release_one) { __builtin_amdgcn_ds_gws_sema_v(5); }
KERNEL(release_some) { __builtin_amdgcn_ds_gws_sema_br(n, 5); }
KERNEL(release_all) { __builtin_amdgcn_ds_gws_sema_release_all(5); }

// out[0] counts the waves that have come to the semaphore, and out[1] those that have passed it.
KERNEL(acquire) {
  __atomic_fetch_add(out, 1, __ATOMIC_RELAXED);
  __builtin_amdgcn_ds_gws_sema_p(5);
  __atomic_fetch_add(out + 1, 1, __ATOMIC_RELAXED);
}

static void grid_barrier(int groups) {
  __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent");
  __builtin_amdgcn_s_barrier();
  if (item() == 0) __builtin_amdgcn_ds_gws_barrier(groups - 1, 0);
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent");
}

// Ten times over, each of n workgroups takes its word of `out` from the next.
KERNEL(rotate) {
  for (int round = 0; round < 10; ++round) {
    const int taken = out[(group() + 1) % n];
    grid_barrier(n);
    out[group()] = taken;
    grid_barrier(n);
  }
}
#endif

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
