// A client of ROCR, linked to it or, with OPENS, as an OpenMP runtime does it. It prints the GPUs' names.
#include <dlfcn.h>
#include <hsa/hsa.h>
#include <stdio.h>

#ifdef OPENS
#define ROCR(function) ((__typeof__(&(function)))dlsym(dlopen("libhsa-runtime64.so", RTLD_NOW), #function))
#else
#define ROCR(function) function
#endif

static hsa_status_t print_gpu(hsa_agent_t agent, void* out) {
  char name[64] = "";
  ROCR(hsa_agent_get_info)(agent, HSA_AGENT_INFO_NAME, name);
  if (name[0] == 'g') fprintf(out, "%s ", name);
  return HSA_STATUS_SUCCESS;
}

int main(void) { return ROCR(hsa_init)() || ROCR(hsa_iterate_agents)(print_gpu, stdout); }
