// The version of the HIP API that these headers and the runtime implement. The build reads it from here.
#pragma once
#define HIP_VERSION_H

#define HIP_VERSION_MAJOR 7
#define HIP_VERSION_MINOR 15
#define HIP_VERSION_PATCH 0
#define HIP_VERSION_GITHASH "coxa"
#define HIP_VERSION_BUILD_ID 0
#define HIP_VERSION_BUILD_NAME "coxa"
#define HIP_VERSION (HIP_VERSION_MAJOR * 10000000 + HIP_VERSION_MINOR * 100000 + HIP_VERSION_PATCH)

// Lets a program test for Coxa's extensions, such as conditional graph nodes.
#define HIP_RUNTIME_COXA 1
