#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace tracefin {

enum class Cpu : int32_t {};
/// What the kernel calls a pid: the id of a thread. Pids are reused, ThreadIds are not.
enum class Pid : int32_t {};
enum class ThreadId : uint32_t {};
enum class TypeId : uint16_t {};
enum class StreamId : uint16_t {};
/// A place in a list of events, from 0.
enum class Row : int64_t {};

constexpr Pid kIdlePid{0};

template <typename Id>
constexpr auto raw(Id id)
{
    return static_cast<std::underlying_type_t<Id>>(id);
}

/// The id as an index into a vector.
template <typename Id>
constexpr size_t slot(Id id)
{
    return static_cast<size_t>(id);
}

} // namespace tracefin
