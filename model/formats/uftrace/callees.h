#pragma once

#include "model/formats/uftrace/processes.h"
#include "model/formats/uftrace/value_spec.h"

#include <array>
#include <utility>

namespace tracefin {
class CacheReader;
class CacheWriter;
} // namespace tracefin

namespace tracefin::uftrace {

/// A function that the recording has called.
struct Callee {
    uint32_t number = 0;
    bool isLibraryCall = false;
    std::string name;
    /// Its source file and line where they are known, and otherwise its module.
    std::string origin;
    const Module* module = nullptr;
    const Module::Symbol* symbol = nullptr;
    bool isInSystemLibrary = false;
    /// Its arguments are addresses of locks, of which one variable may hold many.
    bool takesLock = false;
    /// What could have been recorded, and what was.
    ValueSpecs parameters;
    ValueSpecs arguments;
    ValueSpecs result;
    /// Where it was first met.
    const AddressSpace* space = nullptr;
    uint64_t address = 0;
};

/// Turns addresses into functions. Each is demangled and matched against the specs once, when first met.
/// Thread-safe.
class Callees {
public:
    struct CacheEntry {
        uint64_t address = 0;
        uint32_t space = 0;
        const Callee* callee = nullptr;
        /// Its CallPayload but for the depth, which saves a second look-up.
        uint64_t payload = 0;

        bool isOf(uint32_t spaceSerial, uint64_t called) const
        {
            return address == called && space == spaceSerial;
        }
    };

    /// One for each reading thread, so that a record costs neither a search nor a lock. A place holds two
    /// entries, or two busy functions would keep pushing each other out.
    class Cache {
    public:
        const CacheEntry* find(uint32_t space, uint64_t address) const
        {
            const auto& [newer, older] = m_places[placeOf(address)];
            if (newer.isOf(space, address)) [[likely]]
                return &newer;
            return older.isOf(space, address) ? &older : nullptr;
        }
        const CacheEntry& add(const CacheEntry& entry)
        {
            auto& [newer, older] = m_places[placeOf(entry.address)];
            older = std::exchange(newer, entry);
            return newer;
        }

    private:
        static constexpr int kBits = 13;

        static size_t placeOf(uint64_t address)
        {
            constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
            return address * kGoldenRatio >> (64 - kBits);
        }

        std::array<std::array<CacheEntry, 2>, 1 << kBits> m_places;
    };

    explicit Callees(const Info& info);

    const CacheEntry& at(const AddressSpace& space, uint64_t address, Cache& cache) const
    {
        if (const CacheEntry* known = cache.find(space.serial, address))
            return *known;
        const Callee& callee = resolve(space, address);
        return cache.add(
            {address, space.serial, &callee, callee.number | uint64_t{callee.isLibraryCall} << 48});
    }
    /// A function without a name if there is none with that number.
    const Callee& operator[](uint64_t number) const;

    /// Numbers go to whichever core is first, and the index on disk has some. So `load` gives out the same.
    void save(CacheWriter& writer, const Processes& processes) const;
    void load(CacheReader& reader, const Processes& processes) const;

private:
    const Callee& resolve(const AddressSpace& space, uint64_t address) const;

    SpecRules m_argumentRules;
    SpecRules m_resultRules;
    mutable std::mutex m_mutex;
    mutable std::deque<Callee> m_all;
    /// By address too, for those without a symbol.
    mutable std::map<std::pair<const Module::Symbol*, uint64_t>, const Callee*> m_known;
};

} // namespace tracefin::uftrace
