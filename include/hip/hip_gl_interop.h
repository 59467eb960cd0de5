// Sharing buffers and images with OpenGL.
#pragma once
#define HIP_GL_INTEROP_H
#define HIP_INCLUDE_AMD_HIP_GL_INTEROP_H

#include <hip/api/interop.h>

// As OpenGL defines them.
typedef unsigned int GLuint;
typedef unsigned int GLenum;
