#pragma once

namespace tracefin {

/// While one of these exists, the temporary files that its thread makes are in memory. It is for work of a
/// bounded size that must go on when the disk is full.
class TemporariesInMemory {
public:
    TemporariesInMemory() { ++count(); }
    TemporariesInMemory(const TemporariesInMemory&) = delete;
    TemporariesInMemory& operator=(const TemporariesInMemory&) = delete;
    ~TemporariesInMemory() { --count(); }

    static bool areWanted() { return count() > 0; }

private:
    static int& count()
    {
        thread_local int living = 0;
        return living;
    }
};

} // namespace tracefin
