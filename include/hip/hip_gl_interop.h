// Sharing buffers and images with OpenGL.
#pragma once

#include <hip/api/interop.h>

// As OpenGL defines them.
typedef unsigned int GLuint;
typedef unsigned int GLenum;
