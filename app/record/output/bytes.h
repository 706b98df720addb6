#pragma once

#include <concepts>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace tracefin::record {

// Builds binary data in this machine's byte order.
class ByteWriter {
public:
    ByteWriter& u8(uint64_t value) { return number(static_cast<uint8_t>(value)); }
    ByteWriter& u16(uint64_t value) { return number(static_cast<uint16_t>(value)); }
    ByteWriter& u32(uint64_t value) { return number(static_cast<uint32_t>(value)); }
    ByteWriter& u64(uint64_t value) { return number(value); }
    ByteWriter& terminated(std::string_view text) { return raw(text).u8(0); }
    ByteWriter& sized32(std::string_view bytes) { return u32(bytes.size()).raw(bytes); }
    ByteWriter& sized64(std::string_view bytes) { return u64(bytes.size()).raw(bytes); }
    ByteWriter& raw(std::string_view bytes)
    {
        m_bytes += bytes;
        return *this;
    }

    size_t size() const { return m_bytes.size(); }
    std::string take() { return std::move(m_bytes); }

private:
    template <std::integral T>
    ByteWriter& number(T value)
    {
        return raw({reinterpret_cast<const char*>(&value), sizeof value});
    }

    std::string m_bytes;
};

// Reads it back. Past the end it yields zeros, and ok() turns false.
class ByteReader {
public:
    explicit ByteReader(std::string_view bytes) : m_rest(bytes) {}

    uint32_t u32() { return number<uint32_t>(); }
    uint64_t u64() { return number<uint64_t>(); }
    std::string sized32() { return std::string(raw(u32())); }
    bool atEnd() const { return m_rest.empty(); }
    bool ok() const { return m_ok; }

private:
    std::string_view raw(size_t count)
    {
        m_ok &= count <= m_rest.size();
        const std::string_view bytes = m_rest.substr(0, count);
        m_rest.remove_prefix(bytes.size());
        return bytes;
    }

    template <std::integral T>
    T number()
    {
        T value = 0;
        if (const std::string_view bytes = raw(sizeof value); m_ok)
            std::memcpy(&value, &bytes.front(), sizeof value);
        return value;
    }

    std::string_view m_rest;
    bool m_ok = true;
};

} // namespace tracefin::record
