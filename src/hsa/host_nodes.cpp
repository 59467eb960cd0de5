#include "hsa/host_nodes.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "base/text.h"
#include "hsa/rocr.h"

namespace coxa::hsa {

// The driver numbers the host's nodes as the kernel does.
HostNode HostNode::at(uint32_t id) {
  const auto match = [](hsa_agent_t agent, void* wanted) {
    hsa_device_type_t type = HSA_DEVICE_TYPE_GPU;
    uint32_t its = 0;
    hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type);
    hsa_agent_get_info(agent, static_cast<hsa_agent_info_t>(HSA_AMD_AGENT_INFO_DRIVER_NODE_ID), &its);
    auto& node = *static_cast<HostNode*>(wanted);
    if (type == HSA_DEVICE_TYPE_CPU && its == node.id) node.agent = agent.handle;
    return HSA_STATUS_SUCCESS;
  };
  HostNode node = {id};
  hsa_iterate_agents(match, &node);
  if (node.agent) node.pools = MemoryPools::of(node.agent);
  return node;
}

// A kernel without NUMA lists no nodes, and has one.
bool is_host_node(int id) {
  return id == 0 || access(format("/sys/devices/system/node/node{}", id).c_str(), F_OK) == 0;
}

uint32_t current_host_node() {
  uint32_t node = 0;
  syscall(SYS_getcpu, nullptr, &node, nullptr);
  return node;
}

}  // namespace coxa::hsa
