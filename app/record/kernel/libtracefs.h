#pragma once

// What the recorder takes from libtracefs, whose header does not compile as C++.
// An instance is given by its name in the tracefs at `root`; NULL is the top one.

#ifdef __cplusplus
extern "C" {
#endif

// Where tracefs is mounted, or NULL. It never mounts it.
const char* tracefinMountPoint(void);

// These two return 0, or -1 with errno set.
int tracefinCreateInstance(const char* root, const char* name);
int tracefinRemoveInstance(const char* root, const char* name);

// The kernel's account of its latest refusal, to be freed; or NULL.
char* tracefinLastError(const char* root, const char* name);

#ifdef __cplusplus
}
#endif
