#include "model/calls/tree_text.h"

#include "model/base/text.h"

#include <fmt/format.h>

namespace tracefin {
namespace {

void fold(const CallTree& tree, const CallTree::Node& parent, CallTree::Measure measure, std::string& path,
          std::string& out)
{
    for (const CallTree::Node& node : tree.children(parent)) {
        const size_t length = path.size();
        std::string name = printable(tree.function(node).name);
        std::ranges::replace(name, ';', ':');
        path.append(length == 0 ? "" : ";").append(name);
        if (node.self.in(measure) > 0)
            fmt::format_to(std::back_inserter(out), "{} {}\n", path, node.self.in(measure));
        fold(tree, node, measure, path, out);
        path.resize(length);
    }
}

/// An only child stands right under its parent; several branch off a rail.
class GraphWriter {
public:
    GraphWriter(const CallTree& tree, const std::function<void(std::string_view)>& takeLine)
        : m_tree(tree), m_takeLine(takeLine)
    {
    }

    void write(const CallTree::Node& node, std::string_view name, const std::string& branch,
               const std::string& rails)
    {
        const bool isRoot = m_tree.indexOf(node) == 0;
        const int64_t count = m_tree.samples ? node.total.count : isRoot ? 1 : node.self.count;
        writeLine(m_tree.weighsTime() ? node.total.weight : 0,
                  fmt::format("{}({}) {}", branch, count, printable(name)));
        const auto children = m_tree.children(node);
        for (const CallTree::Node& child : children) {
            const std::string& childName = m_tree.function(child).name;
            if (children.size() == 1)
                return write(child, childName, rails, rails);
            const bool isLast = &child == &children.back();
            write(child, childName, rails + " +-", rails + (isLast ? "   " : " | "));
            if (!isLast)
                writeLine(0, rails + " | ");
        }
    }

private:
    void writeLine(int64_t nanoseconds, const std::string& text)
    {
        std::string line = "  ";
        appendCallTime(Duration(nanoseconds), line);
        m_takeLine(line.append(" : ").append(text));
    }

    const CallTree& m_tree;
    const std::function<void(std::string_view)>& m_takeLine;
};

} // namespace

std::string foldedStacks(const CallTree& tree, CallTree::Measure measure)
{
    std::string path;
    std::string out;
    fold(tree, tree.nodes[0], measure, path, out);
    return out;
}

void drawGraph(const CallTree& tree, const std::string& title,
               const std::function<void(std::string_view)>& takeLine)
{
    takeLine("# TOTAL TIME   FUNCTION");
    GraphWriter(tree, takeLine).write(tree.nodes[0], title, "", "");
}

void appendCallTime(Duration time, std::string& out)
{
    if (time <= 0ns) {
        out.append(10, ' ');
        return;
    }
    const int64_t thousandths = nanos(time) / (time < 1ms ? 1 : time < 1s ? 1000 : 1'000'000);
    const fmt::format_int whole(thousandths / 1000);
    const fmt::format_int fraction(1000 + thousandths % 1000);
    out.append(3 - std::min<size_t>(whole.size(), 3), ' ').append(whole.data(), whole.size());
    out.append(".").append(fraction.data() + 1, 3).append(time < 1ms ? " us" : time < 1s ? " ms" : "  s");
}

} // namespace tracefin
