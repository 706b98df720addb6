#pragma once

#include "model/base/name_pattern.h"

#include <vector>

namespace tracefin::uftrace {

class Info;

/// How one argument or result was saved: "arg2/x32".
struct ValueSpec {
    /// "arg2", "retval" or a location such as "%rdi". A later spec with the same slot replaces this one.
    std::string slot;
    char format = 'd';
    /// Strings carry their own.
    uint32_t size = 0;
    /// Of an enum or a struct.
    std::string typeName;
    bool cameByExactName = false;

    bool isText() const { return format == 's' || format == 'S'; }
};

using ValueSpecs = std::vector<ValueSpec>;

/// What the specs of one function depend on.
struct SpecQuery {
    std::string_view name;
    std::string_view module;
    bool isLibraryCall = false;
    /// From the debug information.
    std::string_view ownSpecs;
};

/// Values follow their record without a length, so the reader must come to the same specs for each function
/// as the recorder did from its -A (or -R) and -a options.
class SpecRules {
public:
    enum class Side : uint8_t { Arguments, Result };

    SpecRules(const Info& info, Side side);

    ValueSpecs specsOf(const SpecQuery& function) const;
    ValueSpecs parseSpecs(std::string_view list, std::string* module = nullptr) const;

private:
    struct Rule {
        NamePattern pattern;
        std::string module;
        /// If empty, the rule asks for the automatic ones.
        ValueSpecs specs;
    };

    std::vector<Rule> parseRules(std::string_view list, NamePattern::Syntax syntax) const;
    ValueSpec parseSpec(std::string_view text) const;
    ValueSpecs automaticSpecsOf(const SpecQuery& function) const;

    Side m_side;
    uint32_t m_longSize;
    bool m_lacksLongDouble;
    bool m_isAutomatic;
    std::vector<Rule> m_given;
    std::vector<Rule> m_wellKnown;
};

} // namespace tracefin::uftrace
