// Keeps one trace loaded, and answers requests about it. docs/python.md describes the protocol.

#include "app/console.h"
#include "app/trace_arguments.h"
#include "model/base/memory.h"
#include "model/calls/calls.h"
#include "model/sql/packed_result.h"
#include "model/sql/query.h"

#include <nlohmann/json.hpp>
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <iostream>
#include <thread>

namespace tracefin {
namespace {

using Message = nlohmann::json;

constexpr int kProtocolVersion = 1;

/// Collects what is written to a descriptor, so that no command or plugin can write into a reply.
class Capture {
public:
    explicit Capture(int descriptor) : m_descriptor(descriptor), m_original(dup(descriptor))
    {
        if (m_original.descriptor() < 0 || dup2(m_text.descriptor(), descriptor) < 0)
            throw Failure("too many files are open.");
    }
    Capture(const Capture&) = delete;
    Capture& operator=(const Capture&) = delete;
    ~Capture() { dup2(m_original.descriptor(), m_descriptor); }

    /// What was written since the last call.
    std::string take() const
    {
        std::fflush(nullptr);
        std::string text = m_text.read(0, m_text.size());
        if (ftruncate(m_text.descriptor(), 0) != 0 || lseek(m_text.descriptor(), 0, SEEK_SET) != 0)
            throw Failure("cannot empty a buffer.");
        return text;
    }

private:
    int m_descriptor;
    File m_original;
    File m_text{memfd_create("capture", MFD_CLOEXEC)};
};

/// A client that is killed cannot stop a long load or query, so the end of its pipe does.
void endWhenNobodyReads()
{
    std::thread([output = dup(STDOUT_FILENO)] {
        pollfd watched{.fd = output};
        while (poll(&watched, 1, -1) < 0 && errno == EINTR) {
        }
        std::raise(SIGTERM);
        // Whoever started this program may have had it ignore that signal.
        std::_Exit(Unusable);
    }).detach();
}

class Serve final : public Command {
public:
    void declare(Arguments& arguments) override
    {
        arguments.required("FILE", "", m_path, "A trace of any format");
        arguments.optional("--share", "N", m_share,
                           "Refuse a trace that needs over an Nth of the free memory");
        m_plugins.declare(arguments);
    }

    ExitStatus run() override
    {
        if (m_path == "-")
            throw UsageError("standard input is for the requests, so the trace must be a file.");
        endWhenNobodyReads();
        m_replies = File::inherited(STDOUT_FILENO);
        m_out.emplace(STDOUT_FILENO);
        if (!reply([&](Message& answer) { load(answer); }))
            return Unusable;
        for (std::string line; std::getline(std::cin, line);) {
            reply([&](Message& answer) {
                const Message request = Message::parse(line);
                request.contains("sql") ? query(request.at("sql"), answer)
                                        : command(request.at("run"), answer);
            });
        }
        return Done;
    }

private:
    void load(Message& answer)
    {
        answer["version"] = kProtocolVersion;
        if (m_share > 1U) {
            // This much goes to the program and its buffers, whatever the trace.
            constexpr uint64_t kLeastMegabytes = 50;
            const uint64_t megabytes = freeMemory() / *m_share / 1'000'000;
            if (megabytes < kLeastMegabytes)
                throw DoesNotFit(m_path + ": too little memory is free to share it.");
            setenv("TRACEFIN_MEMORY", std::to_string(megabytes).c_str(), 1);
            m_plugins.stayInMemory();
        }
        m_document = m_plugins.open(m_path);
        PluginArguments::share(m_document);
    }

    void query(const std::string& script, Message& answer)
    {
        if (!m_database)
            m_database.emplace(sql::Source{*m_document, m_progress});
        const auto started = std::chrono::steady_clock::now();
        const auto start = [&](const std::vector<Column>& columns) { m_result.emplace(columns); };
        const auto add = [&](TableRow&& row) {
            m_result->add(std::move(row));
            return true;
        };
        m_result.emplace();
        if (const auto outcome = m_database->run(script, {start, add}); !outcome)
            throw UsageError("In the query: " + outcome.error().message);
        answer["query_ns"] = nanos(std::chrono::steady_clock::now() - started);
        answer["rows"] = m_result->rowCount();
        answer["columns"] = Message::array();
        for (const Column& column : m_result->columns())
            answer["columns"].push_back({{"name", column.name},
                                         {"type", column.kind == Column::Text   ? "text"
                                                  : column.kind == Column::Real ? "real"
                                                                                : "integer"}});
    }

    void command(std::vector<std::string> words, Message& answer)
    {
        const std::set<std::string> allowed{"calls",  "check", "diff",   "explain",
                                            "export", "info",  "render", "report"};
        if (words.empty() || !allowed.contains(words.front()))
            throw UsageError("that is not a command that reads a trace.");
        words.insert(words.begin() + 1, m_path);
        words.insert(words.begin(), "tracefin");
        std::vector<char*> pointers;
        pointers.reserve(words.size() + 1);
        for (std::string& word : words)
            pointers.push_back(word.data());
        pointers.push_back(nullptr);
        answer["status"] = runCommandLine(static_cast<int>(words.size()), pointers.data());
        // The filters of one command must not narrow the next answer.
        if (const auto calls = m_document->shared<Calls>())
            calls->setView({});
    }

    /// Returns whether the work succeeded.
    bool reply(const std::function<void(Message&)>& work)
    {
        Message answer{{"status", Done}};
        const auto fail = [&](ExitStatus status, std::string_view message, bool isForMemory) {
            m_result.reset();
            answer["status"] = status;
            answer["out_of_memory"] = isForMemory;
            complain(message);
        };
        {
            const Capture err(STDERR_FILENO);
            try {
                work(answer);
            } catch (const UsageError& error) {
                fail(WrongUsage, error.what(), false);
            } catch (const DoesNotFit& error) {
                fail(Unusable, error.what(), true);
            } catch (const std::bad_alloc&) {
                fail(Unusable, "there is not enough memory.", true);
            } catch (const std::exception& error) {
                fail(Unusable, error.what(), false);
            }
            answer["out"] = m_out->take();
            answer["err"] = err.take();
        }
        if (m_document)
            answer["warnings"] = m_document->warnings();
        const auto parts = m_result ? m_result->parts() : std::vector<std::string_view>();
        answer["parts"] = Message::array();
        for (const std::string_view part : parts)
            answer["parts"].push_back(part.size());
        m_replies->append(answer.dump(-1, ' ', false, Message::error_handler_t::replace) + '\n');
        for (const std::string_view part : parts)
            m_replies->append(part);
        m_result.reset();
        return answer["status"] == Done;
    }

    std::string m_path;
    std::optional<size_t> m_share;
    PluginArguments m_plugins;
    std::shared_ptr<Document> m_document;
    std::shared_ptr<File> m_replies;
    std::optional<Capture> m_out;
    Progress m_progress;
    std::optional<sql::Database> m_database;
    std::optional<sql::PackedResult> m_result;
};

} // namespace

CommandType serveCommand()
{
    return {"serve", "Keep a trace loaded for the Python package", std::make_shared<Serve>()};
}

} // namespace tracefin
