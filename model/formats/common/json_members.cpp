#include "model/formats/common/json_members.h"

#include <nlohmann/json.hpp>

namespace tracefin {
namespace {

/// It builds no tree, since one that keeps the order of its keys takes quadratic time to fill.
class MemberCopier final : public nlohmann::json::json_sax_t {
public:
    JsonMembers members;

    bool null() override { return add("null"); }
    bool boolean(bool value) override { return add(value ? "true" : "false"); }
    bool number_integer(int64_t value) override { return add(std::to_string(value)); }
    bool number_unsigned(uint64_t value) override { return add(std::to_string(value)); }
    bool number_float(double value, const std::string& /*text*/) override
    {
        return add(nlohmann::json(value).dump());
    }
    bool string(std::string& value) override { return add(nlohmann::json(value).dump()); }
    bool binary(binary_t& /*value*/) override { return false; }
    bool start_object(size_t /*size*/) override { return m_depth++ == 0 || add("{"); }
    bool end_object() override { return close('}'); }
    bool start_array(size_t /*size*/) override { return m_depth++ > 0 && add("["); }
    bool end_array() override { return close(']'); }
    bool key(std::string& name) override
    {
        if (m_depth > 1)
            return add(nlohmann::json(name).dump() + ':');
        members.emplace_back(name, "");
        return true;
    }
    bool parse_error(size_t /*position*/, const std::string& /*token*/,
                     const nlohmann::json::exception& /*error*/) override
    {
        return false;
    }

private:
    bool add(std::string_view token)
    {
        if (members.empty())
            return false;
        std::string& value = members.back().second;
        const bool isFirst =
            value.empty() || value.back() == '{' || value.back() == '[' || value.back() == ':';
        value.append(isFirst ? "" : ",").append(token);
        return true;
    }

    bool close(char bracket)
    {
        if (--m_depth > 0)
            members.back().second += bracket;
        return true;
    }

    size_t m_depth = 0;
};

} // namespace

JsonMembers jsonMembers(std::string_view object)
{
    MemberCopier copier;
    return !object.empty() && nlohmann::json::sax_parse(object, &copier) ? std::move(copier.members)
                                                                         : JsonMembers();
}

} // namespace tracefin
