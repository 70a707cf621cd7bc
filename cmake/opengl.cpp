// OpenCV's core finds each OpenGL function through this one, which would have every run load OpenGL
// and X11, for a third of its start-up time. This loads them when they are first asked for.

#include <dlfcn.h>

// NOLINTNEXTLINE(readability-identifier-naming): GLX chooses the name.
extern "C" void* glXGetProcAddressARB(const unsigned char* name) {
  void* library = dlopen("libGL.so.1", RTLD_LAZY | RTLD_LOCAL);
  void* function = library == nullptr ? nullptr : dlsym(library, "glXGetProcAddressARB");
  return function == nullptr ? nullptr
                             : reinterpret_cast<decltype(&glXGetProcAddressARB)>(function)(name);
}
