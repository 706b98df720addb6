#pragma once

#include "model/formats/text/piece.h"

namespace tracefin::text {

/// The last two columns of function_graph, as the kernel and trace-cmd print them: "1.338 us |  name();".
struct GraphStep {
    enum class Kind : uint8_t { Enter, Leaf, Leave, Comment, InterruptMark };

    Kind kind = Kind::Enter;
    std::optional<Duration> duration;
    /// Empty where the indentation is lost.
    std::optional<int64_t> depth;
    /// The function, where the line names it; or the comment.
    Text name;
    /// With the option funcgraph-args: "prev=0xffff8881, flags=0".
    Text arguments;
    std::optional<int64_t> result;
    bool hasDurationColumn = false;

    /// `text` keeps the blanks that it starts with.
    static std::optional<GraphStep> parse(Text text);
};

/// Writes steps as `funcgraph_entry` and `funcgraph_exit`. It follows each task's stack, because a closing
/// brace need not name its function, and a line need not have a time.
class CallGraph {
public:
    explicit CallGraph(Piece& piece) : m_piece(piece) {}

    void write(LineHead head, const GraphStep& step, Text info);
    /// The time for a line: its own, unless it has none or a call that was printed before it ends just after
    /// it.
    Timestamp timeOf(const LineHead& head);
    /// After the last line.
    void finish();

private:
    struct Call {
        std::string name;
        int64_t depth;
        Timestamp start;
        /// Earlier if an interrupt came after the kernel had begun the call, but before it had logged that.
        Timestamp earliestStart;
    };
    struct Task {
        std::vector<Call> stack;
        Timestamp reached;
        /// For each depth, the start of the first call that has ended there and whose caller has not.
        std::vector<std::pair<int64_t, Timestamp>> ended;
    };

    struct Exit {
        LineHead head;
        std::string name;
        std::string info;
        int64_t depth;
        Timestamp end;
        std::optional<Duration> duration;
        std::optional<int64_t> result;
    };

    Task& task(const LineHead& head);
    void advance(const LineHead& head);
    /// Notes that a call has ended. Returns `start`, or that of its first callee if that is earlier.
    static Timestamp enclose(Task& task, int64_t depth, Timestamp start);
    void leave(LineHead head, const GraphStep& step, int64_t depth, Text info);
    void writeExit(const Exit& exit);

    Piece& m_piece;
    /// The idle task of each CPU has a stack of its own.
    std::map<std::pair<Pid, Cpu>, Task> m_tasks;
    std::map<Cpu, Timestamp> m_cpuReached;
    /// A leaf's line has the time at which its entry was logged, which an interrupt may have delayed. So its
    /// exit waits, with that time, for the CPU's next line, which it must not pass.
    std::map<Cpu, std::pair<Exit, Timestamp>> m_waitingLeaves;
};

} // namespace tracefin::text
