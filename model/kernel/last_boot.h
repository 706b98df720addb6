#pragma once

#include "model/kernel/kernel_recording.h"

namespace tracefin {

/// A persistent buffer holds the events of the boot before, when the kernel and its modules lay at other
/// addresses. This moves the recording's symbols and trace_printk strings there. `info` is the text of the
/// buffer's last_boot_info. With `keepsCurrent`, other buffers have events too, and both sets stay.
void adoptLastBoot(KernelRecording& recording, std::string_view info, bool keepsCurrent);

} // namespace tracefin
