#pragma once

#pragma GCC visibility push(default)
namespace palettize {

/// Sets the whole process's allocator up for images, which saves a quarter of a short job's time.
/// It is for a program's main(), before any thread starts, and not for libraries to call.
void tune_heap();

}  // namespace palettize
#pragma GCC visibility pop
