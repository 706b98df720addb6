#include "model/formats/uftrace/short_name.h"

#include "model/base/text.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <memory>

// Or libiberty.h declares a basename of its own, which clashes with the C library's.
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

namespace tracefin::uftrace {
namespace {

using Allocated = std::unique_ptr<void, decltype(&std::free)>;

/// A symbol refers back to its own parts, so a short one can stand for a name of any length.
constexpr size_t kLongestName = 64 << 10;
struct TooLong {};

/// For libiberty, whose functions with callbacks own no memory, so that they can be thrown through.
void collect(const char* text, size_t size, void* name)
{
    if (static_cast<std::string*>(name)->append(text, size).size() > kLongestName)
        throw TooLong();
}

/// Rust's older mangling poses as C++: it ends in a hash, and spells punctuation as "$LT$".
bool isRustHash(std::string_view part)
{
    return part.size() == 17 && part[0] == 'h' && part.find_first_not_of("0123456789abcdef", 1) == part.npos;
}

std::string withRustPunctuation(std::string_view part)
{
    constexpr std::array<std::pair<std::string_view, char>, 18> kEscapes{{{"$SP$", '@'},
                                                                          {"$BP$", '*'},
                                                                          {"$RF$", '&'},
                                                                          {"$LT$", '<'},
                                                                          {"$GT$", '>'},
                                                                          {"$LP$", '('},
                                                                          {"$RP$", ')'},
                                                                          {"$C$", ','},
                                                                          {"$u20$", ' '},
                                                                          {"$u22$", '"'},
                                                                          {"$u27$", '\''},
                                                                          {"$u2b$", '+'},
                                                                          {"$u3b$", ';'},
                                                                          {"$u3d$", '='},
                                                                          {"$u5b$", '['},
                                                                          {"$u5d$", ']'},
                                                                          {"$u7b$", '{'},
                                                                          {"$u7d$", '}'}}};
    if (part.find('$') == part.npos)
        return std::string(part);
    std::string out;
    while (!part.empty()) {
        const auto escape =
            std::ranges::find_if(kEscapes, [&](const auto& each) { return part.starts_with(each.first); });
        out += escape == kEscapes.end() ? part[0] : escape->second;
        part.remove_prefix(escape == kEscapes.end() ? 1 : escape->first.size());
    }
    return out;
}

/// Collects the scopes and the name from libiberty's parse of a symbol.
class NameWriter {
public:
    /// False for a symbol that has no short form.
    bool write(demangle_component* node)
    {
        if (++m_steps + m_path.size() > kLongestName)
            return false;
        const auto& [left, right] = node->u.s_binary;
        switch (node->type) {
        case DEMANGLE_COMPONENT_NAME:
            return addName({node->u.s_name.s, static_cast<size_t>(node->u.s_name.len)});
        case DEMANGLE_COMPONENT_SUB_STD:
            return addStandard({node->u.s_string.string, static_cast<size_t>(node->u.s_string.len)});
        case DEMANGLE_COMPONENT_QUAL_NAME:
        case DEMANGLE_COMPONENT_LOCAL_NAME:
        case DEMANGLE_COMPONENT_TAGGED_NAME:
            return write(left) && write(right);
        case DEMANGLE_COMPONENT_CTOR:
            return add(m_last);
        case DEMANGLE_COMPONENT_DTOR:
            return add('~' + m_last);
        case DEMANGLE_COMPONENT_OPERATOR:
            return add(printed(node));
        case DEMANGLE_COMPONENT_CAST:
        case DEMANGLE_COMPONENT_CONVERSION:
            return add("operator(cast)");
        case DEMANGLE_COMPONENT_LAMBDA:
            return add("$_" + std::to_string(node->u.s_unary_num.num));
        case DEMANGLE_COMPONENT_UNNAMED_TYPE:
            return true;
        case DEMANGLE_COMPONENT_DEFAULT_ARG:
            return write(node->u.s_unary_num.sub);
        case DEMANGLE_COMPONENT_TLS_INIT:
            return add("TLS_init") && write(left);
        case DEMANGLE_COMPONENT_TLS_WRAPPER:
            return add("TLS_wrap") && write(left);
        case DEMANGLE_COMPONENT_VTABLE:
            m_prefix = "__vtable__";
            return write(left);
        case DEMANGLE_COMPONENT_TYPEINFO:
            m_prefix = "__typeinfo__";
            return write(left);
        case DEMANGLE_COMPONENT_GUARD:
            m_prefix = "__guard_variable__";
            return write(left);
        default:
            return isWrapper(node->type) && write(left);
        }
    }

    std::string name() const { return m_prefix + m_path; }

private:
    static bool isWrapper(demangle_component_type type)
    {
        constexpr std::array kWrappers{DEMANGLE_COMPONENT_TYPED_NAME,
                                       DEMANGLE_COMPONENT_TEMPLATE,
                                       DEMANGLE_COMPONENT_CONST_THIS,
                                       DEMANGLE_COMPONENT_VOLATILE_THIS,
                                       DEMANGLE_COMPONENT_RESTRICT_THIS,
                                       DEMANGLE_COMPONENT_REFERENCE_THIS,
                                       DEMANGLE_COMPONENT_RVALUE_REFERENCE_THIS,
                                       DEMANGLE_COMPONENT_THUNK,
                                       DEMANGLE_COMPONENT_VIRTUAL_THUNK,
                                       DEMANGLE_COMPONENT_COVARIANT_THUNK,
                                       DEMANGLE_COMPONENT_TRANSACTION_CLONE,
                                       DEMANGLE_COMPONENT_NONTRANSACTION_CLONE,
                                       DEMANGLE_COMPONENT_HIDDEN_ALIAS,
                                       DEMANGLE_COMPONENT_UNARY};
        return std::ranges::count(kWrappers, type) > 0;
    }

    static std::string printed(demangle_component* node)
    {
        std::string text;
        cplus_demangle_print_callback(0, node, collect, &text);
        return std::string(trimmed(text));
    }

    bool addName(std::string_view part)
    {
        return isRustHash(part) ||
               add(part == "(anonymous namespace)" ? "_GLOBAL__N_1" : withRustPunctuation(part));
    }

    bool addStandard(std::string_view name)
    {
        if (name == "std")
            return add("std");
        name.remove_prefix(name.starts_with("std::") ? 5 : 0);
        std::string type(name.substr(0, name.find('<')));
        if (type != "allocator" && !type.starts_with("basic_"))
            type.insert(0, "basic_");
        const bool isOfChar = type == "basic_string" && name != type;
        return add("std") && add(isOfChar ? type + "<>" : type);
    }

    bool add(std::string part)
    {
        m_path += m_path.empty() ? part : "::" + part;
        m_last = std::move(part);
        return true;
    }

    std::string m_prefix;
    std::string m_path;
    std::string m_last;
    size_t m_steps = 0;
};

std::string shortCppName(const std::string& symbol)
{
    void* memory = nullptr;
    demangle_component* tree = cplus_demangle_v3_components(symbol.c_str(), DMGL_ANSI, &memory);
    const Allocated owner(memory, std::free);
    NameWriter writer;
    return tree && writer.write(tree) ? writer.name() : "";
}

/// Drops each "::<…>" of a Rust path.
std::string withoutGenerics(std::string_view path)
{
    std::string out;
    int depth = 0;
    for (size_t index = 0; index < path.size(); ++index) {
        if (depth == 0 && !path.substr(index).starts_with("::<")) {
            out += path[index];
            continue;
        }
        index += depth == 0 ? 2 : 0;
        depth += (path[index] == '<') - (path[index] == '>' && path[index - 1] != '-');
    }
    return out;
}

std::string shortRustName(const std::string& symbol)
{
    std::string path;
    try {
        return rust_demangle_callback(symbol.c_str(), 0, collect, &path) ? withoutGenerics(path) : "";
    } catch (const TooLong&) {
        return "";
    }
}

} // namespace

std::string shortName(std::string_view symbol)
{
    // libiberty puts its work on the stack, in proportion to the symbol.
    constexpr size_t kLongest = 4096;
    constexpr std::string_view kInitialiser = "_GLOBAL__sub_I_";
    std::string name;
    if (symbol.size() > kLongest)
        return std::string(symbol);
    if (symbol.starts_with(kInitialiser))
        name = std::string(kInitialiser) + shortName(symbol.substr(kInitialiser.size()));
    else if (symbol.starts_with("_Z"))
        name = shortCppName(std::string(symbol.substr(0, symbol.find('@'))));
    else if (symbol.starts_with("_R"))
        name = shortRustName(std::string(symbol));
    return name.empty() ? std::string(symbol) : name;
}

} // namespace tracefin::uftrace
