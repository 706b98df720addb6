#pragma once

#include "model/symbols/elf_file.h"

namespace tracefin::symbols {

/// A kallsyms as the recorded boot would have printed it. Each boot puts the kernel somewhere else, so the
/// addresses are moved; modules that are not where the recording has them are left out. Empty if the text has
/// no addresses, as when it was read without privilege.
std::string kallsymsOfBoot(std::string_view text, const RecordedSystem& system);

/// The same from the functions of a vmlinux, whose addresses are `shift` below those of the boot.
std::string kallsymsOf(ElfFile& vmlinux, uint64_t shift);

} // namespace tracefin::symbols
