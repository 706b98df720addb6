#pragma once

// The file that holds an index on disk:
//
//     head      a magic word, the version, where the other parts are, and a checksum of the last two
//     data      arenas, tables of pages, samples and transcoded events, as they lie in memory
//     records   everything else, through cereal: what is copied out when the trace is opened
//     sums      a checksum for each megabyte of data and records
//     label     what it is an index of; the caller gives it meaning
//
// The data is mapped and used in place, so opening costs what the records do. It holds no addresses: a record
// names data by its place in the file. Nothing is portable, since only the build that wrote a file reads it.
// A file never changes once it is written.

#include "model/base/arena.h"
#include "model/base/bytes.h"
#include "model/base/failure.h"
#include "model/base/file.h"
#include "model/base/progress.h"

#include <cereal/cereal.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/chrono.hpp>
#include <cereal/types/deque.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/unordered_map.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/vector.hpp>

namespace tracefin {

/// Errors are thrown as Failure, and `progress` may throw Cancelled.
class CacheWriter : public cereal::OutputArchive<CacheWriter, cereal::AllowEmptyClassElision> {
public:
    using Content = std::function<void(CacheWriter&)>;

    /// How large the file will be. It takes no longer than the records do.
    static uint64_t measure(const Content& content, const std::string& label, Progress& progress);
    /// `size` is what `measure` gave. Large slabs of arenas become mappings of the file, which frees their
    /// memory.
    static void write(File& file, uint64_t size, const Content& content, const std::string& label,
                      Progress& progress);

    /// While it measures, only the sizes of data count.
    bool isMeasuring() const { return !m_file; }
    void addRecord(const void* bytes, size_t size);
    /// Where the next data will lie. It is aligned to 8 bytes.
    uint64_t nextPlace();
    /// Returns the place. `bytes` is not read while it measures.
    uint64_t addData(const void* bytes, size_t size);
    uint64_t addFile(const File& file);
    /// Comes before anything that lies in the arena.
    void addArena(const Arena& arena);
    /// Of a piece of an arena that has been added.
    uint64_t placeOf(const void* piece);

private:
    struct Slab {
        std::span<uint8_t> bytes;
        uint64_t place = 0;
    };

    CacheWriter(File* file, uint64_t size, Progress& progress);
    uint64_t run(const Content& content, const std::string& label);
    void put(const void* bytes, size_t size);
    void alignTo(size_t multiple);
    void flush();

    File* m_file;
    uint64_t m_expectedSize;
    Progress& m_progress;
    uint64_t m_place = 0;
    std::string m_segment;
    std::vector<uint64_t> m_sums;
    std::string m_records;
    uint64_t m_recordsSize = 0;
    /// By the address of their ends.
    std::map<uintptr_t, Slab> m_slabs;
    Slab m_lastSlab;
    /// Those that will be mapped from the file once it has them.
    std::deque<Slab> m_toRemap;
};

class DamagedCache : public Failure {
public:
    DamagedCache() : Failure("it is cut or damaged") {}
};

/// Errors are thrown as Failure.
class CacheReader : public cereal::InputArchive<CacheReader, cereal::AllowEmptyClassElision> {
public:
    /// Checks all but the data and the records.
    explicit CacheReader(std::shared_ptr<File> file);

    const std::string& label() const { return m_label; }
    /// Comes before any reading. The records are always checked.
    void check(bool checksData, Progress& progress);

    void takeRecord(void* bytes, size_t size);
    template <typename Item>
    std::span<const Item> dataAt(uint64_t place, size_t count) const
    {
        return {reinterpret_cast<const Item*>(checked(place, count * sizeof(Item))), count};
    }
    /// Keeps all data valid.
    std::shared_ptr<const void> mapping() const { return m_mapping; }
    void takeArena(Arena& arena) const { arena.m_stored = m_mapping; }
    /// For data that is better read than mapped.
    const std::shared_ptr<File>& file() const { return m_file; }

private:
    const uint8_t* checked(uint64_t place, size_t size) const;

    std::shared_ptr<File> m_file;
    std::string m_label;
    std::vector<uint64_t> m_sums;
    uint64_t m_next = 0;
    uint64_t m_end = 0;
    std::shared_ptr<const uint8_t> m_mapping;
};

template <typename Archive>
concept CacheArchive = std::same_as<Archive, CacheWriter> || std::same_as<Archive, CacheReader>;

inline void copyBytes(CacheWriter& writer, const void* bytes, size_t size)
{
    writer.addRecord(bytes, size);
}
inline void copyBytes(CacheReader& reader, void* bytes, size_t size)
{
    reader.takeRecord(bytes, size);
}

/// As in `archive(plain(range), plain(samples))`: a value, or a vector of them, that holds no pointers and so
/// is copied as it lies in memory.
template <typename Value>
struct Plain {
    Value& value;

    template <CacheArchive Archive>
    void serialize(Archive& archive)
    {
        if constexpr (std::is_trivially_copyable_v<Value>) {
            copyBytes(archive, &value, sizeof value);
        } else {
            static_assert(std::is_trivially_copyable_v<typename Value::value_type>);
            size_t count = value.size();
            archive(count);
            if constexpr (Archive::is_loading::value)
                value.resize(count);
            copyBytes(archive, value.data(), count * sizeof(typename Value::value_type));
        }
    }
};
template <typename Value>
Plain<Value> plain(Value& value)
{
    return {value};
}

/// The same for a smart pointer that may be null, or a vector of them. No two may point to one object.
template <typename Value>
struct Owned {
    Value& value;

    template <CacheArchive Archive>
    void serialize(Archive& archive)
    {
        if constexpr (requires { value.size(); }) {
            size_t count = value.size();
            archive(count);
            if constexpr (Archive::is_loading::value)
                value.resize(count);
            for (auto& each : value)
                archive(Owned<std::remove_reference_t<decltype(each)>>{each});
        } else {
            bool isSet = value != nullptr;
            archive(isSet);
            if constexpr (Archive::is_loading::value) {
                auto made =
                    isSet ? std::make_unique<std::remove_const_t<typename Value::element_type>>() : nullptr;
                if (made)
                    archive(*made);
                value = std::move(made);
            } else if (isSet) {
                archive(*value);
            }
        }
    }
};
template <typename Value>
Owned<Value> owned(Value& value)
{
    return {value};
}

// What cereal asks of an archive.

template <typename Number>
    requires std::is_arithmetic_v<Number>
void save(CacheWriter& writer, const Number& number)
{
    writer.addRecord(&number, sizeof number);
}
template <typename Number>
    requires std::is_arithmetic_v<Number>
void load(CacheReader& reader, Number& number)
{
    reader.takeRecord(&number, sizeof number);
}
template <typename Value>
void save(CacheWriter& writer, const cereal::BinaryData<Value>& bytes)
{
    writer.addRecord(bytes.data, bytes.size);
}
template <typename Value>
void load(CacheReader& reader, cereal::BinaryData<Value>& bytes)
{
    reader.takeRecord(bytes.data, bytes.size);
}
template <CacheArchive Archive, typename Value>
void serialize(Archive& archive, cereal::NameValuePair<Value>& named)
{
    archive(named.value);
}
template <CacheArchive Archive, typename Value>
void serialize(Archive& archive, cereal::SizeTag<Value>& tag)
{
    archive(tag.size);
}

inline void save(CacheWriter& writer, const Arena& arena)
{
    writer.addArena(arena);
}
inline void load(CacheReader& reader, Arena& arena)
{
    reader.takeArena(arena);
}

} // namespace tracefin

CEREAL_SETUP_ARCHIVE_TRAITS(tracefin::CacheReader, tracefin::CacheWriter)
