#include "kernel/libtracefs.h"

#include <errno.h>
#include <stddef.h>
#include <tracefs.h>

const char* tracefinMountPoint(void)
{
    const char* path = NULL;
    return tracefs_tracing_dir_is_mounted(false, &path) == 1 ? path : NULL;
}

int tracefinCreateInstance(const char* root, const char* name)
{
    if (tracefs_set_tracing_dir((char*)root) < 0)
        return -1;
    struct tracefs_instance* instance = tracefs_instance_create(name);
    if (!instance)
        return -1;
    tracefs_instance_free(instance);
    return 0;
}

int tracefinRemoveInstance(const char* root, const char* name)
{
    struct tracefs_instance* instance = tracefs_instance_alloc(root, name);
    if (!instance)
        return -1;
    const int result = tracefs_instance_destroy(instance);
    const int cause = errno;
    tracefs_instance_free(instance);
    errno = cause;
    return result;
}

char* tracefinLastError(const char* root, const char* name)
{
    struct tracefs_instance* instance = tracefs_instance_alloc(root, name);
    if (!instance)
        return NULL;
    char* error = tracefs_error_last(instance);
    tracefs_instance_free(instance);
    return error;
}
